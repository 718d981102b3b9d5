package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// now is a Monday.
var now = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC)

type scene struct {
	testing.TB
	*maintenance.Fleet
}

// newScene has clusters east and west, with half of each one's nodes in the pool gpu. The action patch has taken 10
// minutes a node, drain and all.
func newScene(t testing.TB, nodes int) *scene {
	s := &scene{t, &maintenance.Fleet{
		Rules: &maintenance.Rules{Clusters: map[string]*maintenance.Cluster{}},
		Nodes: map[string][]*maintenance.NodeStatus{},
	}}
	for _, id := range []string{"east", "west"} {
		s.Rules.Clusters[id] = &maintenance.Cluster{Meta: maintenance.Meta{ID: id}}
		for i := range nodes {
			s.Nodes[id] = append(s.Nodes[id], &maintenance.NodeStatus{
				Node: fmt.Sprintf("n%d", i+1), Ready: true, Labels: map[string]string{
					"pool": []string{"work", "gpu"}[i%2], maintenance.DefaultTopologyKey: fmt.Sprint(i % 3),
				},
			})
		}
	}
	past := s.booked("past", func(*maintenance.WindowSpec) {})
	for _, task := range past.Tasks {
		succeed(task, now.Add(-time.Hour))
	}
	s.Past = append(s.Past, past)
	return s
}

func succeed(task *maintenance.Task, start time.Time) {
	task.Stage, task.Outcome, task.ChangeTime = maintenance.Done, maintenance.TaskSucceeded, start
	task.Times = maintenance.TaskTimes{
		Start: start, Drained: start.Add(time.Minute), Maintain: start.Add(time.Minute),
		Verify: start.Add(8 * time.Minute), End: start.Add(10 * time.Minute),
	}
}

func (s *scene) booked(id string, change func(*maintenance.WindowSpec)) *maintenance.Booked {
	spec := maintenance.WindowSpec{Scope: east, AllNodes: true, Action: "patch"}
	change(&spec)
	spec.Normalize(now)
	booked := newRun(s.Fleet, now).trial(spec)
	booked.ID, booked.State = id, maintenance.WindowPlanned
	return booked
}

func (s *scene) book(id string, change func(*maintenance.WindowSpec)) *maintenance.Booked {
	s.Open = append(s.Open, s.booked(id, change))
	return s.Open[len(s.Open)-1]
}

var (
	east = maintenance.Scope{Clusters: []string{"east"}}
	both = maintenance.Scope{Clusters: []string{"east", "west"}}
	gpus = maintenance.Scope{Clusters: []string{"east"}, NodeSelector: "pool=gpu"}
)

func (s *scene) policy(p maintenance.Policy) {
	p.ID = "rule"
	s.Rules.Policies = append(s.Rules.Policies, &p)
}

func (s *scene) freeze(scope maintenance.Scope, from, until time.Duration) {
	s.Rules.Exclusions = append(s.Rules.Exclusions, &maintenance.Exclusion{
		Meta: maintenance.Meta{ID: "sale"}, Scope: scope, StartTime: now.Add(from), EndTime: now.Add(until),
	})
}

func (s *scene) schedule(cron string, nodes ...string) {
	schedule := &maintenance.Schedule{
		Meta: maintenance.Meta{ID: "nightly"}, Rule: recurrence.Rule{Cron: cron, TimeZone: "UTC"}, Duration: time.Hour,
		Window: maintenance.WindowSpec{Scope: east, Nodes: nodes, AllNodes: len(nodes) == 0, Action: "patch"},
	}
	schedule.Normalize(now)
	s.Schedules = append(s.Schedules, schedule)
}

func (s *scene) wish(annotation, text string, nodes ...string) {
	wishes := maintenance.PodsWishes{Annotations: map[string]string{annotation: text}, Nodes: nodes, Timed: true}
	s.Wishes = map[string][]maintenance.PodsWishes{"east": append(s.Wishes["east"], wishes)}
}

func nights(length time.Duration) []maintenance.Hours {
	return []maintenance.Hours{{Rule: recurrence.Rule{Cron: "0 22 * * *", TimeZone: "UTC"}, Duration: length}}
}

// brief has times as their distance from now.
func brief(f *maintenance.Forecast) string {
	parts := []string{"never"}
	if !f.EndTime.IsZero() {
		parts = []string{fmt.Sprint(f.StartTime.Sub(now), " to ", f.EndTime.Sub(now))}
	}
	for _, b := range f.Delays {
		parts = append(parts, "after "+string(b.Reason)+" "+b.Subject)
	}
	for _, b := range f.Unknowns {
		parts = append(parts, "unless "+string(b.Reason))
	}
	for _, u := range f.Unfit {
		parts = append(parts, fmt.Sprint("without ", u.Nodes, " for ", u.Reason))
	}
	return strings.NewReplacer("m0s", "m", "h0m0s", "h").Replace(strings.Join(parts, ", "))
}

func TestAWindowsForecast(t *testing.T) {
	t.Parallel()
	type spec = maintenance.WindowSpec
	waves := func(w *spec) {
		w.Scope, w.Waves = both, []maintenance.Wave{{Scope: east, Soak: 24 * time.Hour}}
	}
	for name, c := range map[string]struct {
		spec func(*spec)
		then func(*scene, *maintenance.Booked)
		want string
	}{
		"the action counts":    {want: "0s to 40m"},
		"two at once":          {spec: func(w *spec) { w.MaxUnavailable = "2" }, want: "0s to 20m"},
		"a later start":        {spec: func(w *spec) { w.StartTime = now.Add(month) }, want: "744h to 744h40m"},
		"minReady is its own":  {spec: func(w *spec) { w.Verify.MinReady = 5 * time.Minute }, want: "0s to 1h"},
		"a group":              {spec: func(w *spec) { w.Together = true }, want: "0s to 10m"},
		"an action never run":  {spec: func(w *spec) { w.Action = "new" }, want: "0s to 4m, unless NotTimed"},
		"a person's work":      {spec: func(w *spec) { w.Action = "manual" }, want: "0s to 4m, unless ManualAction"},
		"waves and their soak": {spec: waves, want: "0s to 25h20m"},
		"a postponed node goes last": {then: func(s *scene, _ *maintenance.Booked) {
			s.wish(maintenance.PostponeUntil, "2030-01-07T15:00:00Z", "n1")
		}, want: "0s to 3h10m, after OwnerWish windows/w"},
		"two workloads' hours add up": {then: func(s *scene, _ *maintenance.Booked) {
			s.wish(maintenance.AvoidHours, "0 9 * * * 4h", "n1", "n2", "n3", "n4")
			s.wish(maintenance.AvoidHours, "0 13 * * * 1h", "n1", "n2", "n3", "n4")
		}, want: "2h to 2h40m, after OwnerWish windows/w"},
		"wishes run out on a clock that has started": {then: func(s *scene, _ *maintenance.Booked) {
			s.wish(maintenance.AvoidHours, "* * * * * 1m", "n1")
			s.OwnerDelays = map[string]maintenance.OwnerDelays{"east": {"n1": {Since: now.Add(-166 * time.Hour)}}}
		}, want: "0s to 2h10m, after OwnerWish windows/w"},
		"a repair waits for no wish": {
			spec: func(w *spec) { w.ChangeType = maintenance.Repair }, want: "0s to 40m",
			then: func(s *scene, _ *maintenance.Booked) { s.wish(maintenance.AvoidHours, "* * * * * 1m", "n1") },
		},
		"a canary": {
			spec: func(w *spec) {
				w.MaxUnavailable, w.Waves = "3", []maintenance.Wave{{Scope: east, Canary: 1, CanarySoak: time.Hour}}
			},
			want: "0s to 1h20m",
		},
		"a node is not started that would not end in time": {
			spec: func(w *spec) { w.EndTime = now.Add(25 * time.Minute) },
			want: "0s to 20m, without [n3 n4] for NotEnoughTime",
		},
		"hours spread it over nights": {
			then: func(s *scene, _ *maintenance.Booked) {
				s.policy(maintenance.Policy{Scope: east, Hours: nights(15 * time.Minute)})
			},
			want: "10h to 34h20m, after OutsidePermittedHours policies/rule",
		},
		"another pool's hours do not bind nodes that are named": {
			spec: func(w *spec) { w.AllNodes, w.Nodes = false, []string{"n1", "n3"} },
			then: func(s *scene, _ *maintenance.Booked) {
				s.policy(maintenance.Policy{Scope: gpus, Hours: nights(time.Hour)})
			},
			want: "0s to 20m",
		},
		"an emergency ignores a freeze": {
			spec: func(w *spec) { w.ChangeType = maintenance.Emergency },
			then: func(s *scene, _ *maintenance.Booked) { s.freeze(east, 0, time.Hour) },
			want: "0s to 40m",
		},
		"a deadline lifts a freeze": {
			spec: func(w *spec) { w.Deadline, w.OverrideBefore = now.Add(3*time.Hour), time.Hour },
			then: func(s *scene, _ *maintenance.Booked) { s.freeze(east, 0, 100*time.Hour) },
			want: "2h to 2h40m, after Exclusion exclusions/sale",
		},
		"a freeze cuts it short": {
			spec: func(w *spec) { w.EndTime = now.Add(6 * time.Hour) },
			then: func(s *scene, _ *maintenance.Booked) { s.freeze(east, 30*time.Minute, 100*time.Hour) },
			want: "0s to 30m, after Exclusion exclusions/sale, without [n4] for Exclusion",
		},
		"a freeze of one pool": {
			spec: func(w *spec) { w.EndTime = now.Add(6 * time.Hour) },
			then: func(s *scene, _ *maintenance.Booked) { s.freeze(gpus, 0, 100*time.Hour) },
			want: "0s to 20m, after Exclusion exclusions/sale, without [n2 n4] for Exclusion",
		},
		"a freeze that outlasts the forecast": {
			then: func(s *scene, _ *maintenance.Booked) { s.freeze(east, 0, 30_000*time.Hour) },
			want: "never, without [n1 n2 n3 n4] for Exclusion",
		},
		"a node that is down takes a policy's room": {
			spec: func(w *spec) { w.AllNodes, w.Nodes, w.MaxUnavailable = false, []string{"n1", "n2"}, "2" },
			then: func(s *scene, _ *maintenance.Booked) {
				s.policy(maintenance.Policy{Scope: east, MaxUnavailable: "2"})
				s.Nodes["east"][3].Ready = false
			},
			want: "0s to 20m, after PolicyBudget policies/rule",
		},
		"clusters take turns": {
			spec: func(w *spec) { w.Scope = both },
			then: func(s *scene, _ *maintenance.Booked) { s.policy(maintenance.Policy{Scope: both, MaxClusters: 1}) },
			want: "0s to 1h20m, after FleetBudget policies/rule",
		},
		"an emergency goes first": {
			then: func(s *scene, _ *maintenance.Booked) {
				s.book("z", func(w *spec) {
					w.ChangeType, w.AllNodes, w.Nodes = maintenance.Emergency, false, []string{"n1"}
				})
			},
			want: "10m to 50m, after ClusterBudget windows/w",
		},
		"a window that is paused takes nothing": {
			then: func(s *scene, _ *maintenance.Booked) {
				s.book("a", func(*spec) {}).State = maintenance.WindowPaused
			},
			want: "0s to 40m",
		},
		"an occurrence has the node": {
			spec: func(w *spec) { w.AllNodes, w.Nodes, w.StartTime = false, []string{"n1"}, now.Add(605*time.Minute) },
			then: func(s *scene, _ *maintenance.Booked) { s.schedule("0 22 * * *", "n1") },
			want: "10h10m to 10h20m, after NodeBusy schedules/nightly",
		},
		"it follows the work": {
			then: func(_ *scene, w *maintenance.Booked) {
				w.Shares[0].BeginTime = now.Add(-14 * time.Minute)
				succeed(w.Tasks[0], w.Shares[0].BeginTime)
				succeed(w.Tasks[1], now.Add(-4*time.Minute))
				busy := w.Tasks[1]
				busy.Stage, busy.Times.Verify, busy.Times.End = maintenance.Acting, time.Time{}, time.Time{}
			},
			want: "-14m to 26m",
		},
		"a running window that is moved goes on at its new start": {
			spec: func(w *spec) { w.StartTime = now.Add(720 * time.Hour) },
			then: func(_ *scene, w *maintenance.Booked) {
				w.Shares[0].BeginTime = now.Add(-10 * time.Minute)
				succeed(w.Tasks[0], w.Shares[0].BeginTime)
			},
			want: "-10m to 720h30m",
		},
		"the end cuts the last soak short": {
			spec: func(w *spec) {
				w.EndTime, w.Waves = now.Add(2*time.Hour), []maintenance.Wave{{Scope: east, Soak: 24 * time.Hour}}
			},
			want: "0s to 2h",
		},
		"one slow node does not make the others unfit": {
			spec: func(w *spec) { w.EndTime = now.Add(time.Hour) },
			then: func(_ *scene, w *maintenance.Booked) {
				for _, task := range w.Tasks[:3] {
					succeed(task, now.Add(-10*time.Minute))
				}
				w.Shares[0].BeginTime = now.Add(-5 * time.Hour)
				w.Tasks[2].Times.Start = w.Shares[0].BeginTime
			},
			want: "-5h to 10m",
		},
		"a pool's soak outlasts the hours, and then the window": {
			spec: func(w *spec) {
				w.EndTime = now.Add(20 * time.Hour)
				w.Strategy = maintenance.Strategy{Kind: maintenance.BlueGreen, PoolSoak: 24 * time.Hour}
				w.Strategy.Retire = "patch"
			},
			then: func(s *scene, _ *maintenance.Booked) {
				s.policy(maintenance.Policy{Scope: east, Hours: nights(time.Hour)})
			},
			want: "never, after OutsidePermittedHours policies/rule, without [n1 n2 n3 n4] for OutsidePermittedHours",
		},
		"a successor that comes after its node has gone": {
			spec: func(w *spec) {
				w.AllNodes, w.Nodes, w.Verify.MinReady = false, []string{"n1"}, time.Hour
				w.Strategy = maintenance.Strategy{Kind: maintenance.Surge, MaxSurge: "0", Retire: "patch"}
			},
			then: func(_ *scene, w *maintenance.Booked) {
				w.Shares[0].BeginTime = now.Add(-20 * time.Minute)
				busy := w.Tasks[0]
				succeed(busy, w.Shares[0].BeginTime)
				busy.Stage, busy.Successor.OrderTime = maintenance.Joining, now.Add(-10*time.Minute)
			},
			want: "-20m to 50m",
		},
		"a node that was skipped is no work done": {
			spec: func(w *spec) { w.EndTime = now.Add(time.Hour) },
			then: func(s *scene, w *maintenance.Booked) {
				s.freeze(east, 30*time.Second, 100*time.Hour)
				skipped := w.Tasks[0]
				skipped.Stage, skipped.Outcome = maintenance.Done, maintenance.TaskSkipped
				skipped.Times.End = now.Add(-time.Hour)
			},
			want: "never, after Exclusion exclusions/sale, without [n2 n3 n4] for Exclusion",
		},
		"a rollback has no soaks": {
			spec: waves,
			then: func(_ *scene, w *maintenance.Booked) {
				for _, task := range w.Tasks {
					succeed(task, now.Add(-time.Hour))
				}
				w.Control.Rollback.Time = now
			},
			want: "0s to 16s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 4)
			w := s.book("w", func(w *spec) {
				if c.spec != nil {
					c.spec(w)
				}
			})
			if c.then != nil {
				c.then(s, w)
			}
			if got := brief(&Run(s.Fleet, now)["w"].Forecast); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEachWaveAndTaskHasItsOwnTimes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.book("w", func(w *maintenance.WindowSpec) {
		w.Scope, w.Waves = both, []maintenance.Wave{{Scope: east, Soak: 24 * time.Hour}}
	})
	f := Run(s.Fleet, now)["w"]
	got := []string{brief(&f.Waves[0].Forecast), brief(&f.Waves[1].Forecast), brief(f.Tasks["west.n2"])}
	if got, want := strings.Join(got, "; "), "0s to 20m; 24h20m to 24h40m; 24h30m to 24h40m"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAStartCenturiesAwayIsForecast(t *testing.T) {
	t.Parallel()
	s, start := newScene(t, 1), now.AddDate(1000, 0, 0)
	s.freeze(east, 0, time.Hour)
	s.book("w", func(w *maintenance.WindowSpec) { w.StartTime = start })
	if got, want := Run(s.Fleet, now)["w"].EndTime, start.Add(10*time.Minute); !got.Equal(want) {
		t.Errorf("it ends at %v, want %v", got, want)
	}
}

func TestAGroupWhoseHoursNeverMeetIsGivenUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.policy(maintenance.Policy{Scope: gpus, Hours: nights(time.Hour)})
	s.policy(maintenance.Policy{
		Scope: maintenance.Scope{Clusters: east.Clusters, NodeSelector: "pool=work"},
		Hours: []maintenance.Hours{{Rule: recurrence.Rule{Cron: "0 6 * * *", TimeZone: "UTC"}, Duration: time.Hour}},
	})
	r := newRun(s.Fleet, now)
	w := r.add(s.book("w", func(w *maintenance.WindowSpec) { w.Together = true }), false)
	for len(r.agenda) > 0 {
		if r.step(); r.now.After(now.AddDate(3, 0, 0)) {
			t.Fatalf("it still looks for a time at %v", r.now)
		}
	}
	if got := w.report().UnfitCount(); got != 2 {
		t.Errorf("%d nodes are unfit, want 2", got)
	}
}

func TestPodsQueueAtTheirBudget(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	w := s.book("w", func(w *maintenance.WindowSpec) { w.AllNodes, w.Nodes = false, []string{"n1"} })
	w.Preflights = []*maintenance.Preflight{{
		Cluster: "east", Budgets: []maintenance.PreflightBudget{{Width: 1, StartUp: 5 * time.Minute}},
		Nodes: []maintenance.PreflightNode{{Name: "n1", PodCount: 3, Budgets: []int{0, 0, 0}}},
	}}
	if got, want := brief(&Run(s.Fleet, now)["w"].Forecast), "0s to 19m2s"; got != want {
		t.Errorf("got %s, want %s: two start-ups, a stop and the action", got, want)
	}
}

func TestFreeTime(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	s.policy(maintenance.Policy{Scope: gpus, Hours: nights(4 * time.Hour)})
	s.freeze(east, 5*time.Hour, 6*time.Hour)
	s.schedule("0 13 * * *", "n3")
	for nodes, want := range map[string]string{
		"n1": "0s []", "n2": "10h0m0s [policies/rule]", "n3": "2h0m0s [schedules/nightly]",
	} {
		spec := maintenance.WindowSpec{Scope: east, Nodes: []string{nodes}, ChangeType: maintenance.Maintenance}
		free, obstacles := Free(s.Fleet, spec, recurrence.Interval{Start: now, End: now.Add(month)}, 3*time.Hour)
		subjects := []string{}
		for _, b := range obstacles {
			subjects = append(subjects, b.Subject)
		}
		if got := fmt.Sprint(maintenance.AtLeast(3*time.Hour, free)[0].Start.Sub(now), subjects); got != want {
			t.Errorf("%s: got %s, want %s", nodes, got, want)
		}
	}
}

// BenchmarkForecast has a roll of 5,000 nodes that takes a month of nights, beside 500 tickets and a weekly schedule.
func BenchmarkForecast(b *testing.B) {
	s := newScene(b, 5000)
	s.policy(maintenance.Policy{Scope: east, Hours: nights(6 * time.Hour), MaxUnavailable: "20", MaxZones: 1})
	s.freeze(gpus, 100*time.Hour, 150*time.Hour)
	s.schedule("0 22 * * 6")
	roll := s.book("roll", func(w *maintenance.WindowSpec) { w.MaxUnavailable = "5" })
	preflight := &maintenance.Preflight{Cluster: "east"}
	for i, task := range roll.Tasks {
		node := maintenance.PreflightNode{Name: task.Node, PodCount: 30}
		for pod := range node.PodCount {
			node.Budgets = append(node.Budgets, (i+pod*167)%5000)
		}
		preflight.Nodes = append(preflight.Nodes, node)
		preflight.Budgets = append(preflight.Budgets, maintenance.PreflightBudget{Width: 1, StartUp: 30 * time.Second})
	}
	roll.Preflights = []*maintenance.Preflight{preflight}
	for i := range 500 {
		s.book(fmt.Sprint("ticket-", i), func(w *maintenance.WindowSpec) {
			w.AllNodes, w.Nodes = false, []string{fmt.Sprint("n", i+1)}
			w.StartTime = now.Add(time.Duration(i) * time.Hour)
		})
	}
	var f *maintenance.WindowForecast
	for b.Loop() {
		f = Run(s.Fleet, now)["roll"]
	}
	b.ReportMetric(f.EndTime.Sub(now).Hours()/24, "days")
}

// BenchmarkForecastOfTickets has 2,000 one-node windows that a freeze lets go at once, to end one after another.
func BenchmarkForecastOfTickets(b *testing.B) {
	s := newScene(b, 2000)
	s.policy(maintenance.Policy{Scope: east, MaxUnavailable: "5"})
	s.freeze(east, 0, time.Hour)
	for i := range 2000 {
		s.book(fmt.Sprint("ticket-", i), func(w *maintenance.WindowSpec) {
			w.AllNodes, w.Nodes = false, []string{fmt.Sprint("n", i+1)}
			w.Verify.MinReady = time.Duration(i) * time.Second
		})
	}
	for b.Loop() {
		Run(s.Fleet, now)
	}
}
