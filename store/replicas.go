package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Replicas registers the replicas, and shares the clusters out among them.
type Replicas struct{ source }

// ErrLeaseLost means that the replica no longer owns the cluster.
var ErrLeaseLost = errors.New("the lease has been lost")

// Lease is one replica's right to work on one cluster. The epoch grows with each new owner.
type Lease struct {
	Cluster string
	Owner   string
	Epoch   int64
}

// Wakeup says that a window has changed in a cluster. An empty Window stands for the rules.
type Wakeup struct {
	Cluster string
	Window  string
}

// Join registers a replica for ttl, by the database's clock. An ID is used once: a replica that let
// its registration lapse joins again under another.
func (s Replicas) Join(ctx context.Context, replica string, ttl time.Duration) error {
	return s.store.Transact(ctx, "", func(w *Writer) error {
		w.notify(WorkChannel)
		return w.q.RegisterReplica(ctx, replica, ttl.Seconds())
	})
}

// Renew extends a registration, and with it all of the replica's leases. It returns ErrLeaseLost
// once the registration has lapsed.
func (s Replicas) Renew(ctx context.Context, replica string, ttl time.Duration) error {
	renewed, err := db.New(s.store.db.Spare).RenewReplica(ctx, ttl.Seconds(), replica)
	if err == nil && renewed == 0 {
		return ErrLeaseLost
	}
	return err
}

// Leave ends a registration, so that the other replicas take its clusters at once.
func (s Replicas) Leave(ctx context.Context, replica string) error {
	return s.store.Transact(ctx, "", func(w *Writer) error {
		w.notify(WorkChannel)
		return w.q.DropReplica(ctx, replica)
	})
}

// Balance takes free clusters up to the replica's even share. It returns all of the replica's leases
// and that share, which they may exceed after another replica has joined.
//
// A lease is free only once its owner's row is gone. Deleting that row and renewing it take the same
// row lock, so a replica that renewed in time keeps everything.
func (s Replicas) Balance(ctx context.Context, replica string) (leases []Lease, share int, err error) {
	if err := s.q.DropExpiredReplicas(ctx); err != nil {
		return nil, 0, fmt.Errorf("drop expired replicas: %w", err)
	}
	census, err := s.q.LeaseCensus(ctx, replica)
	if err != nil {
		return nil, 0, fmt.Errorf("count leases: %w", err)
	}
	if census.Replicas == 0 {
		return nil, 0, ErrLeaseLost
	}
	share = int(census.Clusters / census.Replicas)
	if census.Rank < census.Clusters%census.Replicas {
		share++
	}
	owned, err := s.q.LeasesOf(ctx, replica)
	if err != nil {
		return nil, 0, fmt.Errorf("list leases: %w", err)
	}
	if room := share - len(owned); room > 0 && census.Free > 0 {
		taken, err := s.q.TakeLeases(ctx, replica, int32(room))
		if err != nil {
			return nil, 0, fmt.Errorf("take leases: %w", err)
		}
		for _, row := range taken {
			owned = append(owned, db.LeasesOfRow(row))
		}
	}
	for _, row := range owned {
		leases = append(leases, Lease{Cluster: row.ClusterID, Owner: replica, Epoch: row.Epoch})
	}
	return leases, share, nil
}

// TakeWakeups removes and returns the wake-ups of the replica's clusters. After an error they may be
// gone unread, so the caller must read everything again.
func (s Replicas) TakeWakeups(ctx context.Context, replica string) ([]Wakeup, error) {
	rows, err := s.q.TakeWakeups(ctx, replica)
	if err != nil {
		return nil, fmt.Errorf("take wake-ups: %w", err)
	}
	wakeups := make([]Wakeup, len(rows))
	for i, row := range rows {
		wakeups[i] = Wakeup{Cluster: row.ClusterID, Window: row.WindowID}
	}
	return wakeups, nil
}
