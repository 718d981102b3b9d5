package simulation

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// misled plants a bug by showing the planner a changed copy of the rules.
func misled(change func(*maintenance.Rules)) func(*world) {
	return func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			copied := *s
			copied.Rules = new(*s.Rules)
			change(copied.Rules)
			return planner.Plan(&copied, now)
		}
	}
}

func withPolicies(change func(*maintenance.Policy)) func(*world) {
	return misled(func(rules *maintenance.Rules) {
		rules.Policies = slices.Clone(rules.Policies)
		for i, policy := range rules.Policies {
			rules.Policies[i] = new(*policy)
			change(rules.Policies[i])
		}
	})
}

// tampered plants a bug by changing each plan.
func tampered(change func(*planner.Snapshot, *planner.Result)) func(*world) {
	return func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			result := planner.Plan(s, now)
			change(s, result)
			return result
		}
	}
}

func withEffects[E effect.Effect](change func(*E)) func(*world) {
	return tampered(func(_ *planner.Snapshot, result *planner.Result) {
		for i := range result.Effects {
			if e, ok := result.Effects[i].(E); ok {
				change(&e)
				result.Effects[i] = e
			}
		}
	})
}

func withTasks(change func(*maintenance.Task)) func(*world) {
	return tampered(func(_ *planner.Snapshot, result *planner.Result) {
		if result.Change == nil {
			return
		}
		for _, part := range result.Change.Windows {
			for _, task := range part.Tasks {
				if task.After != nil {
					change(task.After)
				}
			}
		}
	})
}

// misreleased plants a bug in what a release decides.
func misreleased(next func(*maintenance.Release, *maintenance.ReleaseView) maintenance.ReleaseStep) func(*world) {
	return func(w *world) {
		w.desk.next = next
		// Most histories have no release, and need not be played to the end.
		w.features = append(w.features, &feature{setUp: func(w *world) {
			if !w.desk.polling {
				w.checker.violation = &ViolationError{}
			}
		}})
	}
}

func withBookings(change func(*maintenance.WindowSpec)) func(*world) {
	return misreleased(func(r *maintenance.Release, view *maintenance.ReleaseView) maintenance.ReleaseStep {
		step := r.Next(view)
		if step.Book != nil {
			change(step.Book)
		}
		return step
	})
}

func withSightings(change func(*maintenance.Release, *maintenance.Sighting)) func(*world) {
	return misreleased(func(r *maintenance.Release, view *maintenance.ReleaseView) maintenance.ReleaseStep {
		for _, seen := range view.Seen {
			change(r, seen)
		}
		return r.Next(view)
	})
}

var plantedBugs = []struct {
	name, check string
	plant       func(*world)
}{
	{"commits are not guarded", "requestsSurvive", func(w *world) {
		w.store.unguarded, w.features = true, append(w.features, slices.Repeat([]*feature{&verbs}, 50)...)
	}},
	{"the drain is left out", "drainedBeforeAction", withTasks(func(t *maintenance.Task) {
		if t.Stage == maintenance.Evicting {
			t.Stage, t.Times.Maintain = maintenance.Acting, t.StageTime
		}
	})},
	{"exclusions are ignored", "startsArePermitted", misled(func(r *maintenance.Rules) { r.Exclusions = nil })},
	{"hours are ignored", "startsArePermitted", withPolicies(func(p *maintenance.Policy) { p.Hours = nil })},
	{
		"the node budget is ignored", "startsArePermitted",
		withPolicies(func(p *maintenance.Policy) { p.MaxUnavailable = "" }),
	},
	{"the default budget is ignored", "startsArePermitted", misled(func(r *maintenance.Rules) {
		r.Policies = append(slices.Clone(r.Policies), &maintenance.Policy{
			Scope: maintenance.Scope{Clusters: []string{"east"}}, MaxUnavailable: "99",
		})
	})},
	{"the zone budget is ignored", "startsArePermitted", withPolicies(func(p *maintenance.Policy) { p.MaxZones = 0 })},
	{
		"the fleet budget is ignored", "startsArePermitted",
		withPolicies(func(p *maintenance.Policy) { p.MaxClusters = 0 }),
	},
	{"the interval is ignored", "startsArePermitted", withPolicies(func(p *maintenance.Policy) { p.MinInterval = 0 })},
	{
		"approval is ignored", "startsArePermitted",
		withPolicies(func(p *maintenance.Policy) { p.RequireApproval = false }),
	},
	{"gates always read open", "startsArePermitted", func(w *world) {
		w.features = append([]*feature{{request: func(_ *cluster, e effect.Effect) func() effect.Answer {
			if _, ok := e.(effect.ReadGate); !ok {
				return nil
			}
			return func() effect.Answer { return effect.Answer{} }
		}}}, w.features...)
	}},
	{"pods are deleted", "podsLeaveByEviction", withEffects(func(e *effect.RemovePod) { e.Force = true })},
	{"the cordon is left", "undoesWhatItDid", withEffects(func(e *effect.WriteNode) {
		if cordon := e.Patch.Unschedulable; cordon != nil && !*cordon {
			e.Patch.Unschedulable = nil
		}
	})},
	{"a label is left", "undoesWhatItDid", withEffects(func(e *effect.WriteNode) {
		maps.DeleteFunc(e.Patch.Labels, func(_ string, value *string) bool { return value == nil })
	})},
	{"a failed node is given back", "verifiedBeforeUncordon", withTasks(func(t *maintenance.Task) {
		if t.Stage == maintenance.Stuck {
			t.Stage = maintenance.Releasing
		}
	})},
	{"Ready is taken for alive", "verifiedBeforeUncordon", misled(func(r *maintenance.Rules) {
		r.Actions = maps.Clone(r.Actions)
		r.Actions[mayRestartHook] = new(*r.Actions[mayRestartHook])
		r.Actions[mayRestartHook].RestartsNode = maintenance.RestartsNever
	})},
	{"a status from before the boot is believed", "verifiedBeforeUncordon", withTasks(func(t *maintenance.Task) {
		t.Hold.DaemonSets = slices.Clone(t.Hold.DaemonSets)
		for i := range t.Hold.DaemonSets {
			if t.Stage == maintenance.Checking {
				t.Hold.DaemonSets[i].Containers = ""
			}
		}
	})},
	{"Drained is said early", "conditionsAreTrue", withEffects(func(e *effect.WriteNode) {
		for i := range e.Conditions {
			if e.Conditions[i].Type == inventory.DrainInProgress {
				e.Conditions[i].Type = inventory.Drained
			}
		}
	})},
	{"blockers are not stored", "waitsAreExplained", tampered(func(_ *planner.Snapshot, r *planner.Result) {
		if !r.Urgent {
			r.Change = nil
		}
	})},
	{"a starting replacement is taken for a broken pod", "workloadsKeepServing", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			forgetful := *s
			forgetful.Headcounts = maintenance.Headcounts{}
			for key, count := range s.Headcounts {
				forgetful.Headcounts[key] = &maintenance.Headcount{
					Leaving: count.Leaving, Window: count.Window, Time: count.Time,
				}
			}
			return planner.Plan(&forgetful, now)
		}
	}},
	{"overrides are not stored", "wishesAreKept", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			if s.Inventory == nil {
				return planner.Plan(s, now)
			}
			deaf := *s
			deaf.Inventory = s.Inventory.Clone()
			for pod := range deaf.Inventory.Pods() {
				wishes := pod.Wishes
				pod.Wishes = nil
				defer func() { pod.Wishes = wishes }()
			}
			return planner.Plan(&deaf, now)
		}
	}},
	{"wishes run out at once", "wishesAreKept", withPolicies(func(p *maintenance.Policy) {
		p.MaxOwnerDelay = new(time.Duration(0))
	})},
	{"a renewed wish starts the clock again", "wishesRunOut", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			renewed := *s
			renewed.OwnerDelays = maintenance.OwnerDelays{}
			for node, delay := range s.OwnerDelays {
				renewed.OwnerDelays[node] = new(*delay)
				renewed.OwnerDelays[node].Since = delay.Since.Add(time.Minute)
			}
			return planner.Plan(&renewed, now)
		}
	}},
	{"the steps before the nodes are left out", "stepsSurroundNodes", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			for _, work := range s.Work {
				steps := work.Window.Spec.Steps
				work.Window.Spec.Steps = nil
				defer func() { work.Window.Spec.Steps = steps }()
			}
			return planner.Plan(s, now)
		}
	}},
	{"a check's word is lost", "currentNodesStay", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			deaf := *s
			deaf.Outcomes = maps.Clone(s.Outcomes)
			for key, outcome := range deaf.Outcomes {
				if outcome.Result != nil {
					outcome.Result = &maintenance.Result{Error: outcome.Result.Error}
					deaf.Outcomes[key] = outcome
				}
			}
			return planner.Plan(&deaf, now)
		}
	}},
	{"a retry forgets the restart", "restartsAreNotLost", func(w *world) {
		w.features = append(w.features, &failingRestarts)
		withTasks(func(t *maintenance.Task) { t.Owed = maintenance.OwedRestart{} })(w)
	}},
	{"waves are ignored", "rolloutsKeepOrder", func(w *world) {
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			for _, work := range s.Work {
				work.Window.Status.Rollout.Wave = max(work.Window.Status.Rollout.Wave, work.Share.Wave)
			}
			return planner.Plan(s, now)
		}
	}},
	{
		"nodes go before their control plane", "releasesKeepOrder",
		withSightings(func(r *maintenance.Release, seen *maintenance.Sighting) { seen.Server = r.Spec.Version }),
	},
	{"old kubelets are overlooked", "releasesKeepOrder", func(w *world) {
		withSightings(func(_ *maintenance.Release, seen *maintenance.Sighting) { seen.Nodes = nil })(w)
		// The planner checks the skew too, unless it takes the release to be overtaken.
		w.plan = func(s *planner.Snapshot, now time.Time) *planner.Result {
			copied := *s
			copied.Cluster = new(*s.Cluster)
			copied.Cluster.Status.Version = "1.99.0"
			return planner.Plan(&copied, now)
		}
	}},
	{
		"current nodes are drained", "releasesKeepOrder",
		withBookings(func(spec *maintenance.WindowSpec) { spec.SkipCurrent = false }),
	},
	{
		"a release does not soak", "releasesKeepOrder",
		withBookings(func(spec *maintenance.WindowSpec) { spec.Waves[len(spec.Waves)-1].Soak = 0 }),
	},
	{"a withdrawal cancels nothing", "releasesKeepOrder",
		misreleased(func(r *maintenance.Release, view *maintenance.ReleaseView) maintenance.ReleaseStep {
			if len(r.Windows) > 0 {
				return maintenance.ReleaseStep{State: maintenance.ReleaseWithdrawn, Message: "It was withdrawn."}
			}
			return r.Next(view)
		})},
	{
		"a move is refused", "movesAreLegal",
		tampered(func(_ *planner.Snapshot, r *planner.Result) { r.Faults = []error{errors.New("illegal")} }),
	},
	{
		"the snapshot is changed", "planIsPure",
		tampered(func(s *planner.Snapshot, _ *planner.Result) { s.Cluster.Version++ }),
	},
	{"wake-ups are forgotten", "everythingEnds", func(w *world) {
		tampered(func(_ *planner.Snapshot, r *planner.Result) { r.Wake = time.Time{} })(w)
		w.checker.checks = slices.DeleteFunc(slices.Clone(checks), func(k check) bool {
			return k.name != "everythingEnds"
		})
	}},
	{"a new replica finds work", "settledPlansNothing", tampered(func(s *planner.Snapshot, r *planner.Result) {
		if len(s.Work)+len(s.Outcomes) == 0 {
			r.UnexplainedClaims = []string{"n1"}
		}
	})},
}

// failingRestarts makes common what takes thousands of histories to happen by chance: a restart that an output calls
// for fails, and is retried.
var failingRestarts = feature{
	setUp: func(w *world) {
		w.script = func(run effect.RunAction) fate {
			if run.Action.ID == restartHook && run.Task.Attempt == 1 {
				return fails
			}
			return succeeds
		}
	},
	shape: func(_ *world, spec *maintenance.WindowSpec) {
		if spec.Drains() && !spec.Strategy.Replaces() {
			spec.Action, spec.Verify.BootIDChanged, spec.Steps = mainHook, false, []maintenance.Step{
				{Phase: maintenance.PhaseAfterAction, Action: restartHook, When: rebootOutput + "=true"},
			}
		}
	},
}

func TestARestartThatFailedIsRetried(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		w := newWorld(seed)
		w.features = append(w.features, &failingRestarts)
		if err := w.history(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestTheCheckerFindsPlantedBugs(t *testing.T) {
	t.Parallel()
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(2000) {
				w := newWorld(seed)
				bug.plant(w)
				violation := (*ViolationError)(nil)
				if errors.As(w.history(), &violation) && violation.Check == bug.check {
					t.Logf("seed %d: %v", seed, violation)
					return
				}
			}
			t.Errorf("%s never objects", bug.check)
		})
	}
}
