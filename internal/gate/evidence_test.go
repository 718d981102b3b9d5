package gate

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

func TestAlertmanagerThatHasJustStartedProvesNothing(t *testing.T) {
	t.Parallel()
	program, err := programs.Alertmanager(t.Context())
	must(t, err)
	url, _ := startMonitor(t, program, map[string]string{
		"config.yml": "route: {receiver: nobody}\nreceivers: [{name: nobody}]",
	}, "--storage.path=data", "--cluster.listen-address=")
	after := func(warmUp *time.Duration, matchers ...string) *maintenance.Gate {
		return &maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{
			URL: url + "/api/v2/alerts", Matchers: matchers, WarmUp: warmUp,
		}}
	}
	wantGate(t, after(nil), "may not have been sent the firing alerts again")
	for end := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		open, why := NewClient("test").Read(t.Context(), Call{Gate: after(new(time.Second))})
		if open {
			break
		}
		if time.Now().After(end) {
			t.Fatal("the gate stays closed:", why)
		}
	}

	fire := func(name string) {
		must(t, send(t.Context(), url+"/api/v2/alerts", fmt.Appendf(nil,
			`[{"labels": {"alertname": %q, "site": "a"}, "endsAt": %q}]`,
			name, maintenance.Stamp(time.Now().Add(time.Hour)))))
	}
	fire("Watchdog")
	fire("InfoInhibitor")
	none := new(time.Duration)
	wantGate(t, after(none), "")
	wantGate(t, after(none, "site=a", `alertname=~".+"`), "")
	wantGate(t, after(none, "alertname = Watchdog"), "firing: Watchdog;")
	// Each group of rules is sent by itself, so one alert does not vouch for the rest.
	wantGate(t, after(nil), "may not have been sent")
	fire("DiskFull")
	wantGate(t, after(nil), "firing: DiskFull;")
}

func TestAlertmanagersAgeIsByItsOwnClock(t *testing.T) {
	for _, tc := range []struct {
		now, status, why string
	}{
		{"Tue, 01 Jan 2002 10:02:29 GMT", `{"uptime": "2002-01-01T10:00:00.000Z"}`, "started at 2002-01-01T10:00:00Z"},
		{"Tue, 01 Jan 2002 10:02:30 GMT", `{"uptime": "2002-01-01T10:00:00.000Z"}`, ""},
		{"Fri, 01 Jan 2100 11:00:00 GMT", `{"uptime": "2100-01-01T11:00:00.000+01:00"}`, ""},
		{"Tue, 01 Jan 2002 10:02:30 GMT", `{"uptime": null}`, "set warmUp to 0s"},
		{"Tue, 01 Jan 2002 10:02:30 GMT", "", "answered 404"},
	} {
		mux := http.NewServeMux()
		mux.Handle("/api/v2/alerts", answer(200, "[]"))
		if tc.status != "" {
			mux.Handle("/api/v2/status", answer(200, tc.status, "Date", tc.now))
		}
		url, _ := serve(t, mux.ServeHTTP)
		wantGate(t, &maintenance.Gate{Alertmanager: &maintenance.AlertmanagerGate{URL: url}}, tc.why)
	}
}

func TestPartialAnswerOfVictoriaMetricsClosesTheGate(t *testing.T) {
	for partial, why := range map[bool]string{true: "the result is partial", false: ""} {
		for _, result := range []string{"", `{"metric": {}, "value": [1, "1"]}`} {
			url, _ := serve(t, answer(200, fmt.Sprintf(`{"status": "success", "isPartial": %t,
				"data": {"resultType": "vector", "result": [%s]}, "stats": {"seriesFetched": "1"}}`, partial, result)))
			wantGate(t, &maintenance.Gate{
				Prometheus: &maintenance.PrometheusGate{URL: url, Query: "up", OpenWhenEmpty: true},
			}, why)
		}
	}
}
