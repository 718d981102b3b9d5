package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// GetDefinition returns one definition, with its secrets.
func GetDefinition[T any, P definition[T]](ctx context.Context, s *Store, id string) (P, error) {
	return getDefinition[T, P](ctx, s.source, id)
}

// ListDefinitions returns one page of a collection.
func ListDefinitions[T any, P definition[T]](
	ctx context.Context, s *Store, query listing.Query,
) (listing.Page[P], error) {
	collection := P(new(T)).Collection()
	definitions := listing.Table[db.Definition]{
		Name: "definitions",
		Columns: listing.Columns{
			"name":       listing.IDColumn("id", collection),
			"createTime": {Kind: filter.Time, SQL: "create_time"},
		},
		Example: `name = "patch-*"`,
		Orders:  map[string]listing.Order[db.Definition]{"name": {}},
		ID:      func(row *db.Definition) any { return row.ID },
		Size:    func(row *db.Definition) int { return len(row.Spec) },
	}
	scope := listing.Equals("collection", collection)
	return list(ctx, s.source, &definitions, query, scope, func(row *db.Definition) (P, error) {
		return definitionFromRow[T, P](s.Keys, row)
	})
}

// LockDefinition returns a definition that nobody else can change until the transaction ends.
func LockDefinition[T any, P definition[T]](ctx context.Context, w *Writer, id string) (P, error) {
	if err := w.changeRules(ctx); err != nil {
		return nil, err
	}
	return getDefinition[T, P](ctx, w.source, id)
}

// AllDefinitions returns a whole collection, sorted by ID.
func AllDefinitions[T any, P definition[T]](ctx context.Context, w *Writer) ([]P, error) {
	return allDefinitions[T, P](ctx, w.source)
}

func getDefinition[T any, P definition[T]](ctx context.Context, s source, id string) (P, error) {
	collection := P(new(T)).Collection()
	row, err := s.q.GetDefinition(ctx, collection, id)
	if err != nil {
		return nil, unread(collection+"/"+id, err)
	}
	return definitionFromRow[T, P](s.store.Keys, &row)
}

// DefinitionWriter changes actions, gates, policies and the other resources that are stored whole.
type DefinitionWriter struct {
	source
	tx *Writer
}

// Create stores a new definition under its ID, and fills in the rest of its Meta.
func (w DefinitionWriter) Create(ctx context.Context, d maintenance.Definition) error {
	if err := w.tx.changeRules(ctx); err != nil {
		return err
	}
	spec, sealed, err := w.encode(d)
	if err != nil {
		return err
	}
	m := d.Metadata()
	inserted, err := w.q.InsertDefinition(ctx, db.InsertDefinitionParams{
		Collection: d.Collection(), ID: m.ID, Now: w.tx.now, Spec: spec, Sealed: sealed,
	})
	if err != nil {
		return fmt.Errorf("store %s: %w", maintenance.NameOf(d), err)
	}
	if inserted == 0 {
		return taken(maintenance.NameOf(d))
	}
	*m = meta(m.ID, 1, w.tx.now, w.tx.now)
	return nil
}

// Update stores the next version of a definition whose Meta came from LockDefinition.
func (w DefinitionWriter) Update(ctx context.Context, d maintenance.Definition) error {
	spec, sealed, err := w.encode(d)
	if err != nil {
		return err
	}
	m := d.Metadata()
	m.Version, m.UpdateTime = m.Version+1, w.tx.now
	return w.q.UpdateDefinition(ctx, db.UpdateDefinitionParams{
		Collection: d.Collection(), ID: m.ID, Version: m.Version, UpdateTime: m.UpdateTime, Spec: spec, Sealed: sealed,
	})
}

// Delete removes a definition that came from LockDefinition.
func (w DefinitionWriter) Delete(ctx context.Context, d maintenance.Definition) error {
	return w.q.DropDefinition(ctx, d.Collection(), d.Metadata().ID)
}

func (w DefinitionWriter) encode(d maintenance.Definition) (spec, sealed []byte, err error) {
	spec, err = json.Marshal(d)
	if secret, ok := d.(maintenance.Sealed); ok && err == nil {
		sealed, err = json.Marshal(secret.SealedPart())
		sealed = w.store.Keys.Seal(maintenance.NameOf(d), sealed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("encode %s: %w", maintenance.NameOf(d), err)
	}
	return spec, sealed, nil
}

func allDefinitions[T any, P definition[T]](ctx context.Context, s source) ([]P, error) {
	rows, err := s.q.DefinitionsIn(ctx, P(new(T)).Collection())
	if err != nil {
		return nil, err
	}
	return fromRows(rows, func(row *db.Definition) (P, error) { return definitionFromRow[T, P](s.store.Keys, row) })
}
