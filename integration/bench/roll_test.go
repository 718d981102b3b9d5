package bench

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

var baseline = flag.Bool("kubectl", true, "roll the fleet with kubectl too; turn it off while tuning")

// rollTimeout is several times the slowest roll.
const rollTimeout = 15 * time.Minute

// profile is how long a pod takes to start and to stop, and a node to be maintained.
type profile struct {
	name              string
	start, stop, work time.Duration
	speedUp           string
}

var profiles = []profile{
	{"quick", 2 * time.Second, time.Second, 2 * time.Second, "2.0x"},
	{"slow", 12 * time.Second, 4 * time.Second, 10 * time.Second, "1.5x"},
}

// floor is the length of a roll in which no pod ever waits for its budget.
func (p profile) floor() time.Duration { return fleetNodes / fleetSlots * (p.stop + p.work) }

// BenchmarkRoll maintains every node of a busy cluster, with Drydock and then with kubectl.
func BenchmarkRoll(b *testing.B) {
	for _, p := range profiles {
		b.Run(p.name, func(b *testing.B) {
			results := newTable(b, fmt.Sprintf("Fleet roll, %s profile, floor %.0f s, %d runs (real control plane)",
				p.name, p.floor().Seconds(), *runs))
			ours, theirs := results.column("Drydock"), results.column("kubectl")
			for range *runs {
				scoped(b, func(tb testing.TB) { compareRolls(tb, p, ours, theirs) })
			}
		})
	}
}

func compareRolls(tb testing.TB, p profile, ours, theirs *column) {
	f := newFleet(tb, p)
	drydock := rollWithDrydock(tb, f, p)
	drydock.report(tb, ours, p)
	drydock.reportReactions(tb, ours)
	if *baseline {
		f.restore(tb)
		kubectl := rollWithKubectl(tb, f, p)
		kubectl.report(tb, theirs, p)
		ours.add("Speed-up", "%.2fx", kubectl.length().Seconds()/drydock.length().Seconds(), p.speedUp)
	}
}

func rollWithDrydock(tb testing.TB, f *fleet, p profile) *record {
	server := serve(tb, f.KubeconfigPath())
	defer server.Stop()
	r := watchRoll(tb, f)
	hook := f.NewReceiver(tb)
	hook.Respond(func(call harness.Call) harness.Reply {
		r.maintain(call.Get("node").String(), call.Revision, call.Time, p.work)
		return harness.Reply{}
	})
	server.Post("/v1/actions?actionId=work", object{"restartsNode": "NEVER", "webhook": object{"url": hook.URL}})
	server.Await("/v1/clusters/"+f.Name, "reachable", "true")

	r.began = time.Now()
	server.Post("/v1/windows?windowId=roll",
		object{"clusters": []string{f.Name}, "allNodes": true, "maxUnavailable": fleetSlots, "action": "work"})
	for {
		window, err := server.Try(tb.Context(), http.MethodGet, "/v1/windows/roll", nil)
		harness.Must(tb, err)
		state := window.Get("state").String()
		if state == "SUCCEEDED" {
			return r.finish(tb)
		}
		if state != "PLANNED" && state != "RUNNING" || time.Since(r.began) > rollTimeout {
			tb.Fatalf("the roll did not succeed: %s", window)
		}
		time.Sleep(time.Second)
	}
}

func rollWithKubectl(tb testing.TB, f *fleet, p profile) *record {
	ctx, cancel := context.WithTimeout(tb.Context(), rollTimeout)
	defer cancel()
	r := watchRoll(tb, f)
	r.began = time.Now()
	harness.Must(tb, withWorkers(fleetSlots, len(f.nodes), func(i int) error {
		if err := kubectl(ctx, f.Cluster, "drain", "--ignore-daemonsets", f.nodes[i]); err != nil {
			return err
		}
		drained := time.Now()
		revision, err := f.Revision(ctx)
		if err != nil {
			return err
		}
		r.maintain(f.nodes[i], revision, drained, p.work)
		return kubectl(ctx, f.Cluster, "uncordon", f.nodes[i])
	}))
	return r.finish(tb)
}

func kubectl(ctx context.Context, cluster *harness.Cluster, args ...string) error {
	if out, err := cluster.Kubectl(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %v: %w\n%s", args, err, out)
	}
	return nil
}
