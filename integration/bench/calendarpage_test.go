package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/drydock-k8s/drydock/integration/browser"
	"github.com/drydock-k8s/drydock/integration/harness"
)

// BenchmarkPages opens the calendar in Chromium, on a month in which every cluster has ten windows,
// nightly hours and a freeze.
func BenchmarkPages(b *testing.B) {
	bothSizes(b, "The calendar of 200 clusters and 2,000 windows (real Postgres and Chromium, simulated API servers)",
		func(tb testing.TB, tenths int, c *column) {
			clusters := 20 * tenths
			_, kubeconfig := simulate(tb, clusters, population{nodes: 1, pods: 1})
			server := serve(tb, kubeconfig)
			month := time.Date(time.Now().Year()+2, time.March, 1, 0, 0, 0, 0, time.UTC)
			fillMonth(server, clusters, month)
			tab, stop, err := browser.Start(tb.Context())
			harness.Must(tb, err)
			defer stop()
			harness.Must(tb, chromedp.Do(tab, chromedp.EmulateViewport(1920, 1080),
				chromedp.Navigate(server.URL+"/signin#token="+server.Token),
				chromedp.WaitReady(chromedp.CSS("#sections"))))
			for run := range *runs {
				for _, view := range []string{"day", "week", "grid", "agenda", "month"} {
					path := "/?tz=UTC&view=" + view + "&date=" + month.AddDate(0, 0, 9).Format(time.DateOnly)
					harness.Must(tb, chromedp.Do(tab, chromedp.Navigate("about:blank")))
					began := time.Now()
					server.Get(path)
					c.addMillis("The "+view+" view: the server's answer", time.Since(began), "")
					began = time.Now()
					harness.Must(tb, chromedp.Do(tab, chromedp.Navigate(server.URL+path)))
					awaitFrame(tb, tab, `document.querySelector(".bar, .chip, .agenda")`)
					c.addMillis("The "+view+" view: loaded and drawn", time.Since(began), "1 s")
				}
				// The month is still open. The page rests after its first refresh, and a wall's would have rested.
				awaitFrame(tb, tab, `document.querySelector("#pulse").dataset.state === "live"`)
				time.Sleep(5 * time.Second)
				id, began := fmt.Sprintf("fresh-%d", run), time.Now()
				server.Post("/v1/windows?windowId="+id,
					object{"clusters": []string{simulatedName(0)}, "allNodes": true, "startTime": month})
				awaitFrame(tb, tab, `document.querySelector('.bar[href^="/windows/`+id+`?"]')`)
				c.addMillis("From a booking to its bar in the month view", time.Since(began), "")
			}
		})
}

func fillMonth(server *harness.Server, clusters int, month time.Time) {
	names := make([]string, clusters)
	for i := range names {
		names[i] = simulatedName(i)
		for n := range 10 {
			start := month.AddDate(0, 0, 3*n+i%3).Add(time.Duration(i%24) * time.Hour)
			server.Post("/v1/windows", object{
				"title": fmt.Sprintf("Kernel 6.%d", n), "ticket": fmt.Sprintf("CHG%03d%02d", i, n),
				"clusters": names[i : i+1], "allNodes": true,
				"startTime": start, "endTime": start.Add(8 * time.Hour),
			})
		}
	}
	server.Post("/v1/policies?policyId=nights",
		object{"clusters": names, "hours": []object{{"cron": "0 22 * * *", "duration": "8h"}}})
	server.Post("/v1/exclusions?exclusionId=launch", object{
		"title": "Launch", "clusters": names, "startTime": month.AddDate(0, 0, 12), "endTime": month.AddDate(0, 0, 15),
	})
}

// awaitFrame returns once the condition holds and the browser has drawn a frame after that.
func awaitFrame(tb testing.TB, tab context.Context, condition string) {
	tb.Helper()
	tab, cancel := context.WithTimeout(tab, harness.Patience)
	defer cancel()
	_, err := chromedp.Run(tab, chromedp.Evaluate[bool](`new Promise((resolve) => {
		const look = () => `+condition+
		` ? requestAnimationFrame(() => setTimeout(resolve, 0, true)) : setTimeout(look, 5);
		look();
	})`, chromedp.EvalAwaitPromise))
	harness.Must(tb, err)
}
