package store

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
)

// These tables grow without bound, and a value that few rows have must not be found by reading them all.
func TestEveryFilterForAWholeValueHasAnIndex(t *testing.T) {
	t.Parallel()
	s := newSession(t, 0)
	_, err := s.pool.Exec(t.Context(), "SET enable_seqscan = off")
	s.check(err)
	for table, columns := range map[string]columns{"windows": windowListing.columns, "tasks": taskListing.columns, "events": eventListing.columns} {
		for field, column := range columns {
			if column.Kind == filter.Time || column.Kind == filter.Bool || column.within != "" {
				continue
			}
			where := &conditions{}
			where.addFilter(&filter.Expr{Op: filter.Equal, Field: field, Value: "rare"}, columns)
			rows, err := s.queryAfresh(t.Context(), "EXPLAIN SELECT * FROM "+table+where.String(), where.args)
			s.check(err)
			lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
			s.check(err)
			if plan := strings.Join(lines, "\n"); !strings.Contains(plan, "Index Cond") {
				t.Errorf("%s by %s:\n%s", table, field, plan)
			}
		}
	}
}
