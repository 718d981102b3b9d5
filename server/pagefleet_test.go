package server

import (
	"testing"

	"github.com/jackc/pgx/v5"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestTheFleetPageFindsNodesAndTheFormTakesAList(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", nil)
	conn := got(pgx.Connect(f.ctx, f.database))(f)
	defer conn.Close(f.ctx)
	got(conn.Exec(f.ctx, `INSERT INTO nodes (cluster_id, id, since, data) VALUES
		('east', 'old-1', now(), '{"kernelVersion": "6.9.1", "osImage": "<b>OS", "labels": {"a.io/pool": "db"}}'),
		('east', 'new-1', now(), '{"kernelVersion": "6.12.9"}'),
		('east', 'silent', now(), '{}'),
		('west', 'old-2', now(), '{"kernelVersion": "5.4.0", "addresses": "InternalIP=10.0.0.2"}')`))(f)

	v := f.signedIn(testToken)
	v.get("/fleet?kernel=<6.12").
		is(200, "old-1", "old-2", "!new-1", "!silent", "&lt;b&gt;OS", "from=fleet", `id="stale"`)
	v.get("/fleet?labels=a.io/pool+in+(db,web)").is(200, "old-1", "!old-2")
	v.get("/fleet?labels=!a.io/pool&cluster=east&notMaintainedSince=30d").is(200, "new-1", "!old-1", "!old-2")
	v.get("/fleet?labels=a+in+b").is(400, "Labels", `value="a in b"`)
	form := v.get("/book?from=fleet&kernel=<6.12").is(200, "east/old-1\nwest/old-2<")

	book := func(hosts string) shown {
		return v.submit(form, "/book", "pick", "nodes", "nodes", hosts, "action", "manual", "changeType", "MAINTENANCE")
	}
	book("Host\r\nOLD-1\r\nlost-1\r\nlost-2").is(400, "Line 3: &#34;lost-1", "Line 4: &#34;lost-2", "OLD-1")
	book("Host\r\nOLD-1.example.com\r\n\r\n10.0.0.2").is(200, "preflight-east", "preflight-west", "first part")

	v = f.signedIn(f.mint("team", &v1.Token{Role: v1.Token_OPERATOR, ClusterSelector: "env=prod"}))
	form = v.get("/fleet").is(200, "old-1", "!west")
	book("west/old-2").is(400, "is not a known node")
}
