package store_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

func TestRulesOfALostFutureAreNotTakenForTheCurrentOnes(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), pgtest.URL(t)
	s, err := open(t, url, 1)
	f := &fleet{Store: s, t: t}
	f.want(nil, err)
	backup, err := s.Rules(ctx)
	f.want(nil, err)
	f.addCluster("lost")
	_, err = s.Rules(ctx)
	f.want(nil, err)

	conn, err := pgx.Connect(ctx, url)
	f.want(nil, err)
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, "WITH lost AS (DELETE FROM clusters) UPDATE installation SET rules_revision = $1",
		backup.Revision)
	f.want(nil, err)
	other, err := open(t, url, 1)
	f.want(nil, err)
	(&fleet{Store: other, t: t}).addCluster("new")

	rules, err := s.Rules(ctx)
	f.want(nil, err)
	if rules.Clusters["lost"] != nil || rules.Clusters["new"] == nil {
		t.Errorf("the rules have the clusters %v, want only new", rules.Clusters)
	}
}
