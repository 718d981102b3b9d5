package bench

import (
	"flag"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

var baselines = flag.Bool("kubectl", true, "roll the fleet with kubectl and its library too; turn it off while tuning")

// rollTimeout is several times the slowest roll.
const rollTimeout = 15 * time.Minute

// profile is how long a pod takes to start and to stop, and a node to be maintained.
type profile struct {
	name              string
	start, stop, work time.Duration
	// These are the targets for Drydock's speed-up.
	overKubectl, overLibrary string
}

var profiles = []profile{
	{"quick", 2 * time.Second, time.Second, 2 * time.Second, "2.0x", "1.65x"},
	{"slow", 12 * time.Second, 4 * time.Second, 10 * time.Second, "1.5x", "1.55x"},
}

// floor is the length of a roll in which no pod ever waits for its budget.
func (p profile) floor() time.Duration { return fleetNodes / fleetSlots * (p.stop + p.work) }

// BenchmarkRoll maintains every node of a busy cluster, with Drydock, with kubectl's library and with kubectl.
func BenchmarkRoll(b *testing.B) {
	for _, p := range profiles {
		b.Run(p.name, func(b *testing.B) {
			results := newTable(b, fmt.Sprintf("Fleet roll, %s profile, floor %.0f s, %d runs (real control plane)",
				p.name, p.floor().Seconds(), *runs))
			ours, library := results.column("Drydock"), results.column("Tuned library")
			theirs := results.column("kubectl")
			for range *runs {
				scoped(b, func(tb testing.TB) { compareRolls(tb, p, ours, library, theirs) })
			}
		})
	}
}

func compareRolls(tb testing.TB, p profile, ours, library, theirs *column) {
	f := newFleet(tb, p)
	drydock := rollWithDrydock(tb, f, p)
	drydock.report(ours, p)
	if *baselines {
		kubeconfig := baselineKubeconfig(tb, f)
		against := func(roll func(testing.TB, *fleet, profile, string) *record, c *column, name, target string) {
			f.restore(tb)
			r := roll(tb, f, p, kubeconfig)
			r.report(c, p)
			ours.add("Speed-up over "+name, "%.2fx", r.length().Seconds()/drydock.length().Seconds(), target)
		}
		against(rollWithLibrary, library, "the tuned library", p.overLibrary)
		against(rollWithKubectl, theirs, "kubectl", p.overKubectl)
	}
	drydock.reportOptimum(tb, ours, p)
	drydock.reportReactions(tb, ours)
}

func rollWithDrydock(tb testing.TB, f *fleet, p profile) *record {
	// The record comes first, so that it counts the requests with which the server fills its caches.
	r := watchRoll(tb, f)
	server := serve(tb, f.KubeconfigPath())
	defer server.Stop()
	hook := r.hook(tb, p)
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
