package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// GetDefinition returns one definition, with its secrets.
func GetDefinition[T any, P definition[T]](ctx context.Context, s *Store, id string) (P, error) {
	return getDefinition[T, P](ctx, s.queries, s.vault, id)
}

// ListDefinitions returns one page of a collection.
func ListDefinitions[T any, P definition[T]](ctx context.Context, s *Store, query Query) (Page[P], error) {
	collection := P(new(T)).Collection()
	definitions := listing[db.Definition]{
		table: "definitions",
		columns: columns{
			"name":       idColumn("id", collection),
			"createTime": {Kind: filter.Time, sql: "create_time"},
		},
		example: `name = "patch-*"`,
		orders:  map[string]order[db.Definition]{"name": {}},
		id:      func(row *db.Definition) any { return row.ID },
		size:    func(row *db.Definition) int { return len(row.Spec) },
	}
	return list(ctx, s, &definitions, query, equals("collection", collection), func(row *db.Definition) (P, error) {
		return definitionFromRow[T, P](s.vault, row)
	})
}

// LockDefinition returns a definition that nobody else can change until the transaction ends.
func LockDefinition[T any, P definition[T]](ctx context.Context, w *Writer, id string) (P, error) {
	if err := w.changeRules(ctx); err != nil {
		return nil, err
	}
	return getDefinition[T, P](ctx, w.tx.Queries, w.tx.store.vault, id)
}

// AllDefinitions returns a whole collection, sorted by ID.
func AllDefinitions[T any, P definition[T]](ctx context.Context, w *Writer) ([]P, error) {
	return allDefinitions[T, P](ctx, w.tx.Queries, w.tx.store.vault)
}

func getDefinition[T any, P definition[T]](ctx context.Context, q *db.Queries, v *vault, id string) (P, error) {
	collection := P(new(T)).Collection()
	row, err := q.GetDefinition(ctx, collection, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, maintenance.Missing(collection + "/" + id)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s/%s: %w", collection, id, err)
	}
	return definitionFromRow[T, P](v, &row)
}

// CreateDefinition stores a new definition under its ID, and fills in the rest of its Meta.
func (w *Writer) CreateDefinition(ctx context.Context, d maintenance.Definition) error {
	if err := w.changeRules(ctx); err != nil {
		return err
	}
	spec, sealed, err := w.encodeDefinition(d)
	if err != nil {
		return err
	}
	m := d.Metadata()
	inserted, err := w.tx.InsertDefinition(ctx, db.InsertDefinitionParams{Collection: d.Collection(), ID: m.ID, Now: w.Now(), Spec: spec, Sealed: sealed})
	if err != nil {
		return fmt.Errorf("store %s: %w", maintenance.NameOf(d), err)
	}
	if inserted == 0 {
		return taken(maintenance.NameOf(d))
	}
	*m = meta(m.ID, 1, w.Now(), w.Now())
	return nil
}

// UpdateDefinition stores the next version of a definition whose Meta came from LockDefinition.
func (w *Writer) UpdateDefinition(ctx context.Context, d maintenance.Definition) error {
	spec, sealed, err := w.encodeDefinition(d)
	if err != nil {
		return err
	}
	m := d.Metadata()
	m.Version, m.UpdateTime = m.Version+1, w.Now()
	return w.tx.UpdateDefinition(ctx, db.UpdateDefinitionParams{
		Collection: d.Collection(), ID: m.ID, Version: m.Version, UpdateTime: m.UpdateTime, Spec: spec, Sealed: sealed,
	})
}

// DeleteDefinition removes a definition that came from LockDefinition.
func (w *Writer) DeleteDefinition(ctx context.Context, d maintenance.Definition) error {
	return w.tx.DropDefinition(ctx, d.Collection(), d.Metadata().ID)
}

func (w *Writer) encodeDefinition(d maintenance.Definition) (spec, sealed []byte, err error) {
	spec, err = json.Marshal(d)
	if secret, ok := d.(maintenance.Sealed); ok && err == nil {
		sealed, err = json.Marshal(secret.SealedPart())
		sealed = w.tx.store.vault.seal(maintenance.NameOf(d), sealed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("encode %s: %w", maintenance.NameOf(d), err)
	}
	return spec, sealed, nil
}
