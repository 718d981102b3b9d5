package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
)

// Rules returns the current rules. While they do not change that costs one small query, and every
// caller gets the same value, which none may alter.
func (s *Store) Rules(ctx context.Context) (*maintenance.Rules, error) {
	revision, err := s.q.GetRulesRevision(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	if cached := s.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	// Every cluster's loop asks at once after a change, and one reading serves them all.
	select {
	case s.readingRules <- struct{}{}:
		defer func() { <-s.readingRules }()
	case <-ctx.Done():
		return nil, fmt.Errorf("read the rules: %w", ctx.Err())
	}
	if cached := s.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	var rules *maintenance.Rules
	err = s.db.Read(ctx, func(q *db.Queries) (err error) {
		rules, err = loadRules(ctx, source{store: s, q: q})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	s.rules.Store(rules)
	return rules, nil
}

func loadRules(ctx context.Context, s source) (*maintenance.Rules, error) {
	revision, err := s.q.GetRulesRevision(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.q.ClusterSpecs(ctx)
	if err != nil {
		return nil, err
	}
	clusters, clustersErr := fromRows(rows, func(row *db.ClusterSpecsRow) (*maintenance.Cluster, error) {
		return clusterFromRow(&db.Cluster{
			ID: row.ID, Version: row.Version, CreateTime: row.CreateTime, UpdateTime: row.UpdateTime,
			Spec: row.Spec, Status: []byte("{}"),
		})
	})
	actions, actionsErr := allDefinitions[maintenance.Action](ctx, s)
	gates, gatesErr := allDefinitions[maintenance.Gate](ctx, s)
	policies, policiesErr := allDefinitions[maintenance.Policy](ctx, s)
	exclusions, exclusionsErr := allDefinitions[maintenance.Exclusion](ctx, s)
	channels, channelsErr := allDefinitions[maintenance.Channel](ctx, s)
	if err := errors.Join(clustersErr, channelsErr, actionsErr, gatesErr, policiesErr, exclusionsErr); err != nil {
		return nil, err
	}
	restored, err := s.q.GetRestoreTime(ctx)
	if err != nil {
		return nil, err
	}
	return &maintenance.Rules{
		RestoreTime: *cmp.Or(restored, &time.Time{}),
		Revision:    revision,
		Clusters:    byID(clusters),
		Actions:     byID(slices.Concat(actions, maintenance.BuiltInActions(), maintenance.ProviderActions())),
		Gates:       byID(gates),
		Channels:    byID(channels),
		Policies:    policies,
		Exclusions:  exclusions,
	}, nil
}

func byID[T interface{ Metadata() *maintenance.Meta }](resources []T) map[string]T {
	index := make(map[string]T, len(resources))
	for _, resource := range resources {
		index[resource.Metadata().ID] = resource
	}
	return index
}

// PinRules returns the rules, and keeps others from changing them until the transaction ends. It
// must come before any window is locked.
func (w *Writer) PinRules(ctx context.Context) (*maintenance.Rules, error) {
	revision, err := w.pinRules(ctx)
	if err != nil {
		return nil, err
	}
	if cached := w.store.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	rules, err := loadRules(ctx, w.source)
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	if !w.rulesChanged {
		w.store.rules.Store(rules)
	}
	return rules, nil
}

// LockRules returns the rules to a transaction that is going to change them. Pinning them first
// would deadlock with another that does the same.
func (w *Writer) LockRules(ctx context.Context) (*maintenance.Rules, error) {
	if err := w.changeRules(ctx); err != nil {
		return nil, err
	}
	return w.PinRules(ctx)
}

// changeRules must come first in a transaction that changes a cluster or a definition.
func (w *Writer) changeRules(ctx context.Context) error {
	if w.rulesChanged {
		return nil
	}
	if err := w.q.Lock(ctx, postgres.RulesLock); err != nil {
		return fmt.Errorf("lock the rules: %w", err)
	}
	// Secrets are about to be stored, and a rotation may just have ended.
	if err := w.store.Keys.RefreshIn(ctx, w.q); err != nil {
		return err
	}
	w.rulesChanged = true
	return w.q.BumpRulesRevision(ctx)
}

// pinRules keeps the rules as they are until the transaction ends, and returns their revision.
func (w *Writer) pinRules(ctx context.Context) (int64, error) {
	if err := w.q.LockShared(ctx, postgres.RulesLock); err != nil {
		return 0, fmt.Errorf("lock the rules: %w", err)
	}
	return w.q.GetRulesRevision(ctx)
}
