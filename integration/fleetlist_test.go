package integration_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestCLIFindsOldKernelsAcrossClustersAndBooksThem(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 0, 0)
	u := userShellFor(t, f.server)
	add := func(pool *harness.Pool, kernel, image string) string {
		node := pool.AddNode(kubelet.Node{Versions: kubelet.Versions{Kernel: kernel, OSImage: image}})
		f.server.Await("/v1/clusters/"+pool.Cluster.Name+"/nodes/"+node, "osImage", image)
		return node
	}
	oldEast, oldWest := add(f.production, "5.15.0-91-generic", "Ubuntu 22.04"), add(f.Pool, "5.9.16", "Debian 11")
	fixed := add(f.Pool, "5.15.0-101-generic", "Ubuntu 22.04")
	finds := func(flags string, want ...string) string {
		t.Helper()
		pools := harness.PoolLabel + " in (" + f.Name + "," + f.production.Name + ")"
		out := u.run(0, argv("nodes -o name "+flags+" -l", pools))
		var got []string
		for line := range strings.Lines(out) {
			if name, isName := strings.CutPrefix(strings.TrimSpace(line), "clusters/"); isName {
				got = append(got, name[strings.LastIndexByte(name, '/')+1:])
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s finds %v, want %v", flags, got, want)
		}
		return out
	}
	finds("--kernel <5.15.0-101", oldEast, oldWest)
	finds("--kernel <=5.15 --os-image ubuntu", oldEast, fixed)
	finds("--kernel 5.15,!=5.15.0-91", fixed)
	finds("--kernel 5.1")
	finds("--kubelet <1.20")
	u.run(2, argv("nodes --kernel <old"), "a version, such as")

	u.typing("Host;Note\r\n"+strings.ToUpper(oldEast)+";\r\nabsent-1;\r\nabsent-2;\r\n").
		run(2, argv("window create w --nodes-from -"), `stdin:3: "absent-1"`, `stdin:4: "absent-2"`)
	list := "clusters/east/nodes/" + oldEast + "\n" + strings.ToUpper(oldWest) + ".dc2.example.com\n"
	u.typing(list).run(0, argv("window create w --action none --nodes-from -"), "2 nodes in east, west")
	f.awaitWindow("w", "SUCCEEDED")
	finds("--not-maintained-since 30d", fixed)
	if at := f.server.Get("/v1/clusters/west/nodes/" + oldWest).Get("lastMaintenanceTime"); !at.Exists() {
		t.Error("the node does not say when it was maintained")
	}
}

func TestCLIWritesAPeriodsEventsForASpreadsheet(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u := userShellFor(t, s.server)
	const ticket = `=HYPERLINK("x"), Größe`
	s.book("w", object{"ticket": ticket, "startTime": "2097-01-09T00:00:00Z"})
	booked := s.server.Get("/v1/events?filter=type%3Dwindow.created").Get("events.0.time").Time()
	day := booked.In(time.FixedZone("JST", 9*3600))
	rows := func(period string) [][]string {
		t.Helper()
		out := u.run(0, argv("events -o csv --filter type=window.created "+period))
		rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		harness.Must(t, err)
		return rows
	}
	found := rows("--until " + day.Format("2006/01/02") + " --since " + booked.Format(time.RFC3339Nano))
	if len(found) != 2 || found[1][slices.Index(found[0], "ticket")] != "'"+ticket ||
		found[1][slices.Index(found[0], "time")] != booked.Format(time.RFC3339) {
		t.Errorf("got %q", found)
	}
	for _, period := range []string{
		"--until " + day.AddDate(0, 0, -1).Format(time.DateOnly),
		"--since " + day.AddDate(0, 0, 1).Format(time.DateOnly),
	} {
		if found := rows(period); len(found) != 1 {
			t.Errorf("%s: got %q, want only the headings", period, found)
		}
	}
	u.run(2, argv("events --since 01/02/2027"), "ambiguous")
	u.run(2, argv("events --since 2027-04-01 --until 2027-01-01"), "must be after")
}

func TestCLIImportsHolidaysAgainWithoutRepeatingThem(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u := userShellFor(t, s.server)
	load := func(flags string, events []string, words ...string) {
		t.Helper()
		text := "BEGIN:VCALENDAR"
		for _, event := range events {
			text += " BEGIN:VEVENT " + event + " END:VEVENT"
		}
		u.typing(strings.ReplaceAll(text+" END:VCALENDAR", " ", "\r\n")).
			run(0, argv("exclusion import - --time-zone Europe/Berlin "+flags), words...)
	}
	has := func(want string) {
		t.Helper()
		all := s.server.Get("/v1/exclusions")
		if got := strings.Join(slices.Concat(all.Strings("exclusions.#.title"), all.Strings("exclusions.#.startTime")),
			" "); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	const yearly, audit = "SUMMARY:Neujahr DTSTART:20200101 RRULE:FREQ=YEARLY", "UID:b SUMMARY:Audit DTSTART:"
	load("--cluster east", []string{"UID:a " + yearly, audit + "20970301", "UID:c DTSTART:20200301"}, "past: 1 event")
	has("Audit Neujahr 2097-02-28T23:00:00Z 2019-12-31T23:00:00Z")
	load("--cluster EAST", []string{"UID:new " + yearly, audit + "20970302"}, "unchanged", "configured")
	has("Audit Neujahr 2097-03-01T23:00:00Z 2019-12-31T23:00:00Z")
	load("--cluster-selector env=dev", []string{audit + "20970302"}, "created")
	load("--cluster east", []string{audit + "20970302 STATUS:CANCELLED"}, "deleted")
	has("Audit Neujahr 2097-03-01T23:00:00Z 2019-12-31T23:00:00Z")
	load("--cluster east --set days", []string{"UID:a " + yearly})
	load("--cluster east --set days --prune", []string{"UID:d SUMMARY:Sale DTSTART:20970401"}, "pruned")
	has("Audit Sale 2097-03-01T23:00:00Z 2097-03-31T22:00:00Z")
}
