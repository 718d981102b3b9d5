package bench

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// BenchmarkForecastError rolls the fleet twice, and holds the second roll to what was forecast.
func BenchmarkForecastError(b *testing.B) {
	for _, p := range profiles {
		b.Run(p.name, func(b *testing.B) {
			results := newTable(b, fmt.Sprintf("The forecast of a fleet roll, %s profile, %d runs", p.name, *runs))
			misses := results.column("Error of the end, as a part of the roll")
			for range *runs {
				scoped(b, func(tb testing.TB) { forecastRoll(tb, p, misses) })
			}
		})
	}
}

func forecastRoll(tb testing.TB, p profile, misses *column) {
	f := newFleet(tb, p)
	server := serve(tb, f.KubeconfigPath())
	defer server.Stop()
	hook := f.NewReceiver(tb)
	hook.Respond(func(harness.Call) harness.Reply {
		time.Sleep(p.work)
		return harness.Reply{}
	})
	server.Post("/v1/actions?actionId=work", object{"restartsNode": "NEVER", "webhook": object{"url": hook.URL}})
	server.Await("/v1/clusters/"+f.Name, "reachable", "true")
	window := object{"clusters": []string{f.Name}, "allNodes": true, "maxUnavailable": fleetSlots, "action": "work"}
	// roll returns the finished window, and the ends that were forecast at first and half way.
	roll := func(id string) (done harness.Response, first, halfWay time.Time) {
		server.Post("/v1/windows?windowId="+id, window)
		for began := time.Now(); done.Get("state").String() != "SUCCEEDED"; time.Sleep(time.Second) {
			if done = server.Get("/v1/windows/" + id); time.Since(began) > rollTimeout {
				tb.Fatalf("the roll did not succeed: %s", done)
			}
			if first.IsZero() {
				first = done.Get("forecast.endTime").Time()
			}
			if halfWay.IsZero() && done.Get("progress.succeeded").Int() >= fleetNodes/2 {
				halfWay = done.Get("forecast.endTime").Time()
			}
		}
		return done, first, halfWay
	}
	roll("history")
	f.restore(tb)
	plan := server.Post("/v1/windows?validateOnly=true", window).Get("forecast")
	done, first, halfWay := roll("roll")
	begin, end := done.Get("beginTime").Time(), done.Get("finishTime").Time()
	miss := func(name string, expected time.Time) {
		tb.Logf("%s: %s for %s", name, expected.Sub(begin), end.Sub(begin))
		misses.add(name, "%.1f%%", 100*math.Abs(expected.Sub(end).Seconds()/end.Sub(begin).Seconds()), "15%")
	}
	miss("Dry run", begin.Add(plan.Get("endTime").Time().Sub(plan.Get("startTime").Time())))
	miss("Just booked", first)
	miss("Half way", halfWay)
}
