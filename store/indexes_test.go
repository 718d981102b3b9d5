package store

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/store/listing"
)

// These tables grow without bound, and a value that few rows have must not be found by reading them all.
func TestEveryFilterForAWholeValueHasAnIndex(t *testing.T) {
	t.Parallel()
	s := newSession(t, 0)
	_, err := s.db.Exec(t.Context(), "SET enable_seqscan = off")
	s.check(err)
	for table, columns := range map[string]listing.Columns{
		"windows": windowListing.Columns, "tasks": taskListing.Columns, "events": eventListing.Columns,
	} {
		for field, column := range columns {
			if column.Kind == filter.Time || column.Kind == filter.Bool || column.Within != "" {
				continue
			}
			where := &listing.Where{}
			where.AddFilter(&filter.Expr{Op: filter.Equal, Field: field, Value: "rare"}, columns)
			rows, err := where.Query(t.Context(), s.db, "EXPLAIN SELECT * FROM "+table+where.String())
			s.check(err)
			lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
			s.check(err)
			if plan := strings.Join(lines, "\n"); !strings.Contains(plan, "Index Cond") {
				t.Errorf("%s by %s:\n%s", table, field, plan)
			}
		}
	}
}
