// Package listing reads lists page by page, with the filters, orders and page tokens of the API.
package listing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/vault"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	// maxPageBytes keeps a page within the 4 MiB that gRPC clients accept by default.
	maxPageBytes = 2 << 20
)

// Query asks for one page of a list, in the words of the API.
type Query struct {
	Filter    string
	OrderBy   string
	PageSize  int
	PageToken string
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	// Next is the token of the following page, or empty if there is none.
	Next string
}

// Table says how a table whose rows are R is filtered and ordered.
type Table[R any] struct {
	Name string
	// Selects are the fields of R, "*" if empty.
	Selects string
	Columns Columns
	// Example is a valid filter, for errors.
	Example string
	Orders  map[string]Order[R]
	// DefaultOrder is "name" if empty.
	DefaultOrder string
	// Key is the SQL that breaks every tie, "id" if empty. ID returns a row's value of it, a string or an int64.
	Key  string
	ID   func(*R) any
	Size func(*R) int
	// KeysFirst finds a page's keys before it reads their rows, so that an index which has the
	// filter's columns spares Postgres the rows that do not match.
	KeysFirst bool
	// InClusters is the condition that a row concerns one of the clusters at %s. If it is empty, the
	// table is the same for every caller.
	InClusters string
}

// Order sorts by a time and then by ID. The zero value sorts by ID alone.
type Order[R any] struct {
	Column string
	Time   func(*R) time.Time
}

// Reader is who reads a list, and from where.
type Reader struct {
	Conn db.DBTX
	Keys *vault.Vault
	// Clusters, unless nil, are all that the caller may see.
	Clusters []string
}

// Read returns one page of the rows within scope, which may be nil. Pages follow on from the last
// row's key, not from an offset, so that writes between pages neither skip nor repeat a row.
func (l *Table[R]) Read(ctx context.Context, r Reader, query Query, scope *Where) (page Page[R], err error) {
	if query.PageSize < 0 {
		return page, maintenance.InvalidField("pageSize", strconv.Itoa(query.PageSize), "is negative", "100")
	}
	limit := min(cmp.Or(query.PageSize, defaultPageSize), maxPageSize)
	expr, err := l.Parse(query.Filter)
	if err != nil {
		return page, err
	}
	by, descending, err := l.order(query.OrderBy)
	if err != nil {
		return page, err
	}
	where := cmp.Or(scope, &Where{})
	identity := fmt.Sprintf("%q", []any{l.Name, where.Args, query.Filter, by.Column, strconv.FormatBool(descending)})
	where.AddFilter(expr, l.Columns)
	if r.Clusters != nil && l.InClusters != "" {
		where.Add(fmt.Sprintf(l.InClusters, where.Bind(r.Clusters)+"::text[]"))
	}

	follows, direction := " > ", ""
	if descending {
		follows, direction = " < ", " DESC"
	}
	key := cmp.Or(l.Key, "id")
	sorting := key + direction
	if by.Column != "" {
		sorting = by.Column + direction + ", " + sorting
	}
	if query.PageToken != "" {
		last, err := readPageToken(r.Keys, query.PageToken, identity)
		if err != nil {
			return page, err
		}
		if by.Column == "" {
			where.Add(key + follows + where.Bind(last.id()))
		} else {
			where.Add("(" + by.Column + ", " + key + ")" + follows + "(" + where.Bind(last.Time) + ", " +
				where.Bind(last.id()) + ")")
		}
	}
	source := l.Name + where.String() + " ORDER BY " + sorting + " LIMIT " + where.Bind(limit+1)
	if l.KeysFirst {
		source = l.Name + " WHERE " + key + " = ANY (ARRAY(SELECT " + key + " FROM " + source + ")) ORDER BY " + sorting
	}
	rows, more, err := l.fetch(ctx, r.Conn, "SELECT "+cmp.Or(l.Selects, "*")+" FROM "+source, where, limit)
	if err != nil {
		return page, fmt.Errorf("list %s: %w", l.Name, err)
	}
	if more {
		last := &rows[len(rows)-1]
		next := positionOf(l.ID(last))
		if by.Time != nil {
			next.Time = by.Time(last)
		}
		if page.Next, err = pageToken(r.Keys, next, identity); err != nil {
			return page, err
		}
	}
	page.Items = rows
	return page, nil
}

func (l *Table[R]) fetch(
	ctx context.Context, conn db.DBTX, sql string, where *Where, limit int,
) (kept []R, more bool, err error) {
	rows, err := where.Query(ctx, conn, sql)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	for bytes := 0; rows.Next(); {
		if len(kept) == limit || bytes > maxPageBytes {
			return kept, true, nil
		}
		row, err := pgx.RowToStructByName[R](rows)
		if err != nil {
			return nil, false, err
		}
		kept, bytes = append(kept, row), bytes+l.Size(&row)
	}
	return kept, false, rows.Err()
}

// Parse reads a filter on the table's columns.
func (l *Table[R]) Parse(text string) (*filter.Expr, error) {
	fields := make(map[string]filter.Field, len(l.Columns))
	for name, c := range l.Columns {
		fields[name] = filter.Field{Kind: c.Kind, Prefix: c.Prefix, Values: c.Values}
	}
	expr, err := filter.Parse(text, fields)
	if err != nil {
		return nil, maintenance.InvalidField("filter", text, err.Error(), l.Example)
	}
	return expr, nil
}

func (l *Table[R]) order(text string) (by Order[R], descending bool, err error) {
	fallback := cmp.Or(l.DefaultOrder, "name")
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return l.Orders[fallback], false, nil
	}
	direction := strings.Join(words[1:], " ")
	for name, by := range l.Orders {
		if filter.SameName(name, words[0]) && (direction == "" || direction == "asc" || direction == "desc") {
			return by, direction == "desc", nil
		}
	}
	problem := "is not one of " + strings.Join(slices.Sorted(maps.Keys(l.Orders)), ", ")
	return by, false, maintenance.InvalidField("orderBy", text, problem, fallback+" desc")
}
