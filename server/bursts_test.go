package server

import (
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestEachBookingOfABurstGetsItsOwnAnswer(t *testing.T) {
	overBoth(t, func(f *fixture) {
		got(f.book("taken", allOfEast))(f)
		const bookings = 60
		replies, errs := make([]*v1.Window, bookings), make([]error, bookings)
		var burst sync.WaitGroup
		for i := range bookings {
			// Each request is sent twice, and one in ten is refused in its transaction.
			n := i / 2
			req := parse(f, &v1.CreateWindowRequest{},
				fmt.Sprintf(`"requestId": "r%d", "window": {%s, "title": "t%[1]d"}`, n, allOfEast))
			if n%10 == 0 {
				req.WindowId = "taken"
			}
			burst.Go(func() { replies[i], errs[i] = f.windows.CreateWindow(f.ctx, req) })
		}
		burst.Wait()
		for i, reply := range replies {
			if i/2%10 == 0 {
				f.refused(errs[i], "ALREADY_EXISTS", "windows/taken")
				continue
			}
			f.must(errs[i])
			f.equal(reply.GetName(), replies[i^1].GetName())
			stored := got(f.windows.GetWindow(f.ctx, &v1.GetWindowRequest{Name: reply.GetName()}))(f)
			f.equal(stored.GetTitle()+stored.GetEtag(), fmt.Sprint("t", i/2)+reply.GetEtag())
		}
		f.equal(len(got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{}))(f).GetWindows()), 1+27)
	})
}

func TestABookingRightAfterAnotherGoesByTheCurrentRules(t *testing.T) {
	f := start(t)
	other := startOn(t, f.database)
	db := got(pgx.Connect(f.ctx, f.database))(f)
	defer db.Close(f.ctx)
	// Work on a cluster as a whole reads no nodes, so these pass for healthy.
	add := func(id string) {
		f.addCluster(id, map[string]string{"env": "prod"})
		const reachable = `UPDATE clusters SET status = '{"reachable": true, "changeTime": "2020-01-01T00:00:00Z"}'
			WHERE id = $1`
		got(db.Exec(f.ctx, reachable, id))(f)
	}
	book := func(id, scope string) (*v1.Window, error) {
		return f.book(id, scope+`, "changeType": "CONTROL_PLANE_PATCH", "action": "none"`)
	}
	tasks := func(id string) int {
		return len(got(f.tasks.ListTasks(f.ctx, &v1.ListTasksRequest{Parent: "windows/" + id}))(f).GetTasks())
	}
	const prod = `"clusterSelector": "env=prod"`
	add("east")
	got(book("one", prod))(f)
	other.addCluster("west", map[string]string{"env": "prod"})
	f.equal(len(got(book("two", prod))(f).GetWarnings()), 2)
	f.equal(tasks("two"), 2)

	got(other.gates.CreateGate(f.ctx, parse(f, &v1.CreateGateRequest{},
		`"gateId": "new", "gate": {"alertmanager": {"url": "http://alerts:9093"}}`)))(f)
	got(book("gated", `"clusters": ["east"], "gates": ["new"]`))(f)
}
