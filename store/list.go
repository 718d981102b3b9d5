package store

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

// listing says how a table whose rows are R is filtered and ordered.
type listing[R any] struct {
	table string
	// selects are the fields of R, "*" if empty.
	selects string
	columns columns
	// example is a valid filter, for errors.
	example string
	orders  map[string]order[R]
	// defaultOrder is "name" if empty.
	defaultOrder string
	// key is the SQL that breaks every tie, "id" if empty. id returns a row's value of it, a string or an int64.
	key  string
	id   func(*R) any
	size func(*R) int
	// keysFirst finds a page's keys before it reads their rows, so that an index which holds the
	// filter's columns spares Postgres the rows that do not match.
	keysFirst bool
}

// order sorts by a time and then by ID. The zero value sorts by ID alone.
type order[R any] struct {
	column string
	time   func(*R) time.Time
}

// list reads one page. Pages follow on from the last row's key, not from an offset, so that writes
// between pages neither skip nor repeat a row.
func list[R, T any](ctx context.Context, s *Store, l *listing[R], query Query, scope *conditions, decode func(*R) (T, error)) (page Page[T], err error) {
	if query.PageSize < 0 {
		return page, maintenance.InvalidField("pageSize", strconv.Itoa(query.PageSize), "is negative", "100")
	}
	limit := min(cmp.Or(query.PageSize, defaultPageSize), maxPageSize)
	expr, err := l.parse(query.Filter)
	if err != nil {
		return page, err
	}
	by, descending, err := l.order(query.OrderBy)
	if err != nil {
		return page, err
	}
	where := cmp.Or(scope, &conditions{})
	identity := fmt.Sprintf("%q", []any{l.table, where.args, query.Filter, by.column, strconv.FormatBool(descending)})
	where.addFilter(expr, l.columns)
	ReachOf(ctx).narrow(l.table, where)

	follows, direction := " > ", ""
	if descending {
		follows, direction = " < ", " DESC"
	}
	key := cmp.Or(l.key, "id")
	sorting := key + direction
	if by.column != "" {
		sorting = by.column + direction + ", " + sorting
	}
	if query.PageToken != "" {
		last, err := s.readPageToken(query.PageToken, identity)
		if err != nil {
			return page, err
		}
		if by.column == "" {
			where.add(key + follows + where.bind(last.id()))
		} else {
			where.add("(" + by.column + ", " + key + ")" + follows + "(" + where.bind(last.Time) + ", " + where.bind(last.id()) + ")")
		}
	}
	source := l.table + where.String() + " ORDER BY " + sorting + " LIMIT " + where.bind(limit+1)
	if l.keysFirst {
		source = l.table + " WHERE " + key + " = ANY (ARRAY(SELECT " + key + " FROM " + source + ")) ORDER BY " + sorting
	}
	rows, more, err := l.fetch(ctx, s, "SELECT "+cmp.Or(l.selects, "*")+" FROM "+source, where.args, limit)
	if err != nil {
		return page, fmt.Errorf("list %s: %w", l.table, err)
	}
	if more {
		last := &rows[len(rows)-1]
		next := positionOf(l.id(last))
		if by.time != nil {
			next.Time = by.time(last)
		}
		if page.Next, err = s.pageToken(next, identity); err != nil {
			return page, err
		}
	}
	page.Items, err = fromRows(rows, decode)
	return page, err
}

func (l *listing[R]) fetch(ctx context.Context, s *Store, sql string, args []any, limit int) (kept []R, more bool, err error) {
	rows, err := s.queryAfresh(ctx, sql, args)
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
		kept, bytes = append(kept, row), bytes+l.size(&row)
	}
	return kept, false, rows.Err()
}

func (l *listing[R]) parse(text string) (*filter.Expr, error) {
	fields := make(map[string]filter.Field, len(l.columns))
	for name, c := range l.columns {
		fields[name] = filter.Field{Kind: c.Kind, Prefix: c.Prefix, Values: c.Values}
	}
	expr, err := filter.Parse(text, fields)
	if err != nil {
		return nil, maintenance.InvalidField("filter", text, err.Error(), l.example)
	}
	return expr, nil
}

func (l *listing[R]) order(text string) (by order[R], descending bool, err error) {
	fallback := cmp.Or(l.defaultOrder, "name")
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return l.orders[fallback], false, nil
	}
	direction := strings.Join(words[1:], " ")
	for name, by := range l.orders {
		if filter.SameName(name, words[0]) && (direction == "" || direction == "asc" || direction == "desc") {
			return by, direction == "desc", nil
		}
	}
	problem := "is not one of " + strings.Join(slices.Sorted(maps.Keys(l.orders)), ", ")
	return by, false, maintenance.InvalidField("orderBy", text, problem, fallback+" desc")
}
