package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
	"github.com/drydock-k8s/drydock/store/vault"
)

func windowFromRow(row *db.Window) (*maintenance.Window, error) {
	w := &maintenance.Window{
		Meta:  meta(row.ID, row.Version, row.CreateTime, row.UpdateTime),
		UID:   row.Uid,
		State: maintenance.WindowState(row.State),
	}
	err := errors.Join(json.Unmarshal(row.Spec, &w.Spec), json.Unmarshal(row.Control, &w.Control),
		json.Unmarshal(row.Status, &w.Status))
	return w, undecodable(w.Name(), err)
}

func shareFromRow(cluster string, data []byte) (*maintenance.Share, error) {
	share := &maintenance.Share{Cluster: cluster}
	return share, undecodable("a share of cluster "+cluster, json.Unmarshal(data, share))
}

func taskFromRow(row *db.Task) (*maintenance.Task, error) {
	t := &maintenance.Task{
		Window: row.WindowID, ID: row.ID, Cluster: row.ClusterID, Node: row.Node,
	}
	return t, undecodable(t.Name(), json.Unmarshal(row.Data, t))
}

// clusterFromRow leaves the kubeconfig out.
func clusterFromRow(row *db.Cluster) (*maintenance.Cluster, error) {
	c := &maintenance.Cluster{Meta: meta(row.ID, row.Version, row.CreateTime, row.UpdateTime)}
	err := errors.Join(json.Unmarshal(row.Spec, c), json.Unmarshal(row.Status, &c.Status))
	return c, undecodable(clusterName(c.ID), err)
}

func clusterName(id string) string { return "clusters/" + id }

// definition is a pointer to a type that the definitions table has.
type definition[T any] interface {
	*T
	maintenance.Definition
}

func definitionFromRow[T any, P definition[T]](v *vault.Vault, row *db.Definition) (P, error) {
	d := P(new(T))
	name := row.Collection + "/" + row.ID
	*d.Metadata() = meta(row.ID, row.Version, row.CreateTime, row.UpdateTime)
	if err := json.Unmarshal(row.Spec, d); err != nil {
		return nil, undecodable(name, err)
	}
	sealed, ok := any(d).(maintenance.Sealed)
	if !ok || row.Sealed == nil {
		return d, nil
	}
	plain, err := v.Open(name, row.Sealed)
	if err != nil {
		return nil, err
	}
	return d, undecodable(name, json.Unmarshal(plain, sealed.SealedPart()))
}

// fromRows decodes each row of a query's result.
func fromRows[R, T any](rows []R, decode func(*R) (T, error)) ([]T, error) {
	values := make([]T, len(rows))
	for i := range rows {
		value, err := decode(&rows[i])
		if err != nil {
			return nil, err
		}
		values[i] = value
	}
	return values, nil
}

// list reads and decodes one page of what is within the caller's reach.
func list[R, T any](
	ctx context.Context, s source, table *listing.Table[R], query listing.Query, scope *listing.Where,
	decode func(*R) (T, error),
) (listing.Page[T], error) {
	reader := listing.Reader{Conn: s.conn, Keys: s.store.Keys, Clusters: ReachOf(ctx).list()}
	rows, err := table.Read(ctx, reader, query, scope)
	if err != nil {
		return listing.Page[T]{}, err
	}
	items, err := fromRows(rows.Items, decode)
	return listing.Page[T]{Items: items, Next: rows.Next}, err
}

func meta(id string, version int64, created, updated time.Time) maintenance.Meta {
	return maintenance.Meta{ID: id, Version: version, CreateTime: created.UTC(), UpdateTime: updated.UTC()}
}

func undecodable(name string, err error) error { return failedTo("decode "+name, err) }

// failedTo says what an error, which may be nil, has prevented.
func failedTo(do string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", do, err)
}

// unread words the failure to read one resource. Without an error, the resource was beyond the caller's reach.
func unread(name string, err error) error {
	if err == nil || errors.Is(err, pgx.ErrNoRows) {
		return maintenance.Missing(name)
	}
	return failedTo("read "+name, err)
}

func optionalTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func taken(name string) error {
	return maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS", "%s already exists", name)
}
