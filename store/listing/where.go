package listing

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Column is a field that filters may name: a filter.Field, and where SQL finds it.
type Column struct {
	Kind   filter.Kind
	Prefix string
	Values []string

	SQL string
	// Within is a subquery with a WHERE clause, for a field that has several values.
	Within string
	// Search, if set, finds the rows whose value in lower case is like the pattern at %s.
	Search string
	// Bound, if set, gives a further condition that a comparison implies, and that an index can use.
	Bound func(op filter.Op, value string) string
}

// Columns are by the name that filters use.
type Columns map[string]Column

// IDColumn is a field that has IDs of a collection.
func IDColumn(sql, collection string) Column {
	return Column{Kind: filter.ID, Prefix: collection + "/", SQL: sql}
}

// MapColumn is a field whose pairs are the rows of a subquery, as l.key and l.value.
func MapColumn(pairs string) Column { return Column{Kind: filter.Map, SQL: "l.value", Within: pairs} }

// EnumColumn is a field with a few known values.
func EnumColumn[E ~string](sql string, values []E) Column {
	c := Column{Kind: filter.Enum, SQL: sql}
	for _, value := range values {
		c.Values = append(c.Values, string(value))
	}
	return c
}

// Where builds a WHERE clause. Whatever a caller wrote reaches it through Bind alone.
type Where struct {
	terms []string
	Args  []any
}

// Equals starts a clause with one comparison.
func Equals(sql string, value any) *Where {
	c := &Where{}
	c.Add(sql + " = " + c.Bind(value))
	return c
}

// Add takes a term, which must contain no text from a caller.
func (c *Where) Add(term string) { c.terms = append(c.terms, term) }

// Bind returns the placeholder of a new argument.
func (c *Where) Bind(value any) string {
	c.Args = append(c.Args, value)
	return "$" + strconv.Itoa(len(c.Args))
}

func (c *Where) String() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// AddFilter takes a parsed filter, which may be nil.
func (c *Where) AddFilter(e *filter.Expr, columns Columns) {
	if e != nil {
		c.Add(c.translate(e, columns))
	}
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (c *Where) translate(e *filter.Expr, columns Columns) string {
	switch e.Op {
	case filter.And, filter.Or:
		return "(" + c.translate(e.Args[0], columns) + " " + string(e.Op) + " " + c.translate(e.Args[1], columns) + ")"
	case filter.Not:
		// NOT would also drop the rows for which the comparison is NULL.
		return "((" + c.translate(e.Args[0], columns) + ") IS NOT TRUE)"
	default:
	}
	column := columns[e.Field]
	sql := "(" + column.SQL + ")"
	text, _ := e.Value.(string)
	if column.Kind == filter.Map {
		column.Within += " AND l.key = " + c.Bind(e.Key)
	}
	switch {
	case e.Op == filter.Present && (column.Kind == filter.Time || column.Kind == filter.Map):
		sql += " IS NOT NULL"
	case e.Op == filter.Present:
		sql += " <> ''"
	case e.Op == filter.Contains && column.Search != "" && text != "":
		sql = fmt.Sprintf(column.Search, c.Bind("%"+likeEscaper.Replace(strings.ToLower(text))+"%"))
	case e.Op == filter.Contains:
		sql += " ILIKE " + c.Bind("%"+likeEscaper.Replace(text)+"%")
	case e.Op == filter.Glob:
		sql += " LIKE " + c.Bind(strings.ReplaceAll(likeEscaper.Replace(text), "*", "%"))
	case column.Kind == filter.Version:
		sql = c.compareVersions(sql, e.Op, text)
	default:
		value := c.Bind(e.Value)
		if sql += " " + string(e.Op) + " " + value; column.Bound != nil {
			sql = "(" + sql + column.Bound(e.Op, value) + ")"
		}
	}
	if column.Within != "" {
		return "EXISTS (" + column.Within + " AND " + sql + ")"
	}
	return sql
}

// Query has Postgres plan a statement with the clause for the values at hand, as users' filters need.
func (c *Where) Query(ctx context.Context, conn db.DBTX, sql string) (pgx.Rows, error) {
	return conn.Query(ctx, sql, append([]any{pgx.QueryExecModeCacheDescribe}, c.Args...)...)
}
