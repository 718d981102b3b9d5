package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Releases reads the releases of channels.
type Releases struct{ source }

var releaseListing = listing.Table[db.Release]{
	Name: "releases",
	Columns: listing.Columns{
		"state":      listing.EnumColumn("state", maintenance.ReleaseStates),
		"version":    {SQL: "data #>> '{spec,version}'"},
		"createTime": {Kind: filter.Time, SQL: "create_time"},
	},
	Example: "state = HALTED",
	Orders: map[string]listing.Order[db.Release]{
		"createTime": {Column: "create_time", Time: func(row *db.Release) time.Time { return row.CreateTime }},
	},
	DefaultOrder: "createTime",
	ID:           func(row *db.Release) any { return row.ID },
	Size:         func(row *db.Release) int { return len(row.Data) },
}

// List returns one page of a channel's releases, or of all if channel is empty.
func (s Releases) List(
	ctx context.Context, channel string, query listing.Query,
) (listing.Page[*maintenance.Release], error) {
	var scope *listing.Where
	if channel != "" {
		scope = listing.Equals("channel_id", channel)
	}
	return list(ctx, s.source, &releaseListing, query, scope, releaseFromRow)
}

// Get returns one release, by its resource name.
func (s Releases) Get(ctx context.Context, name string) (*maintenance.Release, error) {
	row, err := s.q.GetRelease(ctx, name)
	if err != nil {
		return nil, unread(name, err)
	}
	return releaseFromRow(&row)
}

// InStates returns the releases of all channels that are in one of the states, oldest first.
func (s Releases) InStates(ctx context.Context, states []maintenance.ReleaseState) ([]*maintenance.Release, error) {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = string(state)
	}
	rows, err := s.q.ReleasesIn(ctx, names)
	if err != nil {
		return nil, fmt.Errorf("read releases: %w", err)
	}
	return fromRows(rows, releaseFromRow)
}

// ReleaseWriter changes releases.
type ReleaseWriter struct {
	Releases
	tx *Writer
}

// Create stores a new release.
func (w ReleaseWriter) Create(ctx context.Context, r *maintenance.Release) error {
	r.Revision, r.CreateTime = 1, w.tx.now
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	inserted, err := w.q.InsertRelease(ctx, db.InsertReleaseParams{
		ID: r.Name(), ChannelID: r.Channel, CreateTime: r.CreateTime, State: string(r.State), Data: data,
	})
	if err == nil && inserted == 0 {
		return taken(r.Name())
	}
	return err
}

// Lock keeps others from changing a release, and reports whether it is still as it was read.
// It comes after the rules, and before any window is locked.
func (w ReleaseWriter) Lock(ctx context.Context, r *maintenance.Release) (unchanged bool, err error) {
	version, err := w.q.LockRelease(ctx, r.Name())
	return version == r.Revision, err
}

// Update stores a release that Lock found unchanged, or that was read after LockRules.
func (w ReleaseWriter) Update(ctx context.Context, r *maintenance.Release) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	updated, err := w.q.UpdateRelease(ctx, db.UpdateReleaseParams{
		ID: r.Name(), Version: r.Revision, State: string(r.State), Data: data,
	})
	if err == nil && updated == 0 {
		return fmt.Errorf("%s was changed without its lock", r.Name())
	}
	r.Revision++
	return err
}

// HasSupportNotice reports whether a channel's notice has been given.
func (s Releases) HasSupportNotice(ctx context.Context, channel, notice string) (bool, error) {
	return s.q.HasSupportNotice(ctx, channel, notice)
}

// ClaimSupportNotice reports whether this transaction is the one to give a channel's notice.
func (w ReleaseWriter) ClaimSupportNotice(ctx context.Context, channel, notice string) (bool, error) {
	inserted, err := w.q.InsertSupportNotice(ctx, channel, notice)
	return inserted > 0, err
}

func releaseFromRow(row *db.Release) (*maintenance.Release, error) {
	r := &maintenance.Release{
		Revision: row.Version, CreateTime: row.CreateTime, State: maintenance.ReleaseState(row.State),
	}
	return r, undecodable(row.ID, json.Unmarshal(row.Data, r))
}
