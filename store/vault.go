package store

import (
	"bytes"
	"context"
	"crypto/hpke"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

const (
	keyPoll = time.Second
	// holderRenewal is well within the day after which a silent replica is handed no more keys.
	holderRenewal = time.Hour
)

// vault is a replica's copy of the keyring, which follows rotations.
type vault struct {
	// outer is the operator's key as it was when the replica started.
	outer  *cipherKey
	holder hpke.PrivateKey
	ring   atomic.Pointer[keyring]
	// spare does not wait for the pool, all of which may be in transactions that wait for the new key.
	spare *db.Queries
}

func openVault(ctx context.Context, q, spare *db.Queries, outer *cipherKey) (v *vault, err error) {
	v = &vault{outer: outer, spare: spare}
	if v.holder, err = handoverKEM.GenerateKey(); err != nil {
		return nil, err
	}
	if err := v.refresh(ctx, q); err != nil {
		return nil, err
	}
	return v, v.enrol(ctx, q)
}

// enrol asks to be handed the keys of later rotations.
func (v *vault) enrol(ctx context.Context, q *db.Queries) error {
	if err := errors.Join(q.KeepHolder(ctx, v.holder.PublicKey().Bytes()), q.DropOldHolders(ctx)); err != nil {
		return fmt.Errorf("enrol for key rotations: %w", err)
	}
	return nil
}

// refresh reads the keyring as the database has it.
func (v *vault) refresh(ctx context.Context, q *db.Queries) error {
	known := v.ring.Load()
	row, err := q.GetKeys(ctx, v.holder.PublicKey().Bytes())
	if err != nil {
		return fmt.Errorf("read the data key: %w", err)
	}
	dataKey, err := v.outer.open(dataKeyName, row.DataKey)
	if err != nil {
		if dataKey, err = takeOverKey(v.holder, row.HandedOver); err != nil {
			return ErrWrongKey
		}
	}
	if known != nil && bytes.Equal(known.key, dataKey) {
		return nil
	}
	ring, err := openKeyring(dataKey, row.RetiredKeys)
	if err == nil {
		// A reading that was overtaken must not bring the old key back.
		v.ring.CompareAndSwap(known, ring)
	}
	return err
}

func (v *vault) seal(name string, plain []byte) []byte { return v.ring.Load().seal(name, plain) }

// open looks for a new key before it gives up.
func (v *vault) open(name string, sealed []byte) ([]byte, error) {
	if plain, err := v.ring.Load().openAny(name, sealed); err == nil {
		return plain, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	if err := v.refresh(ctx, v.spare); err != nil {
		return nil, err
	}
	return v.ring.Load().openAny(name, sealed)
}

// SigningKey returns a key for one purpose. All replicas get the same one, until a rotation.
func (s *Store) SigningKey(purpose string) []byte { return derive(s.vault.ring.Load().key, purpose) }

// RetiredSigningKeys returns what SigningKey gave before each rotation.
func (s *Store) RetiredSigningKeys(purpose string) []RetiredKey {
	keys := slices.Clone(s.vault.ring.Load().retired)
	for i := range keys {
		keys[i].Key = derive(keys[i].Key, purpose)
	}
	return keys
}

// RefreshKeys takes up a rotation at once.
func (s *Store) RefreshKeys(ctx context.Context) error { return s.vault.refresh(ctx, s.queries) }

// AwaitRotation returns nil once the data key has changed, and ErrWrongKey if the replica was not
// handed the new one. A replica that runs for long must keep calling it.
func (s *Store) AwaitRotation(ctx context.Context) error {
	known := s.vault.ring.Load()
	var enrolled time.Time
	for poll := time.Tick(keyPoll); s.vault.ring.Load() == known; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-poll:
		}
		bounded, cancel := context.WithTimeout(ctx, connectTimeout)
		err := s.RefreshKeys(bounded)
		if err == nil && time.Since(enrolled) > holderRenewal && s.vault.enrol(bounded, s.queries) == nil {
			enrolled = time.Now()
		}
		cancel()
		if errors.Is(err, ErrWrongKey) {
			return err
		}
	}
	return nil
}
