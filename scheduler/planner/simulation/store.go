package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// store keeps the commit rules of the real one. Stored values are never changed, only replaced.
type store struct {
	*world
	rules       *maintenance.Rules
	records     []*record
	events      []maintenance.Event
	disruptions map[string]map[string]time.Time
	headcounts  map[string]maintenance.Headcounts
	ownerDelays map[string]maintenance.OwnerDelays
	// unguarded plants a bug: commits are not checked for being out of date.
	unguarded bool
}

// record is one window. Its tasks are by cluster, and written has the revision of the last write to them.
type record struct {
	window   *maintenance.Window
	shares   []*maintenance.Share
	tasks    map[string][]*maintenance.Task
	revision int64
	written  map[string]int64
}

// edit is a record under its lock.
type edit struct {
	record  *record
	window  *maintenance.Window
	shares  []*maintenance.Share
	changes []maintenance.TaskChange
}

func newStore(w *world) *store {
	rules := &maintenance.Rules{
		Clusters: map[string]*maintenance.Cluster{}, Actions: map[string]*maintenance.Action{},
		Gates: map[string]*maintenance.Gate{},
	}
	for _, action := range append(maintenance.BuiltInActions(), hook(mainHook), hook(stepHook), hook(mayRestartHook),
		hook(restartHook), hook(checkHook)) {
		rules.Actions[action.ID] = action
	}
	return &store{
		world: w, rules: rules, disruptions: map[string]map[string]time.Time{},
		headcounts: map[string]maintenance.Headcounts{}, ownerDelays: map[string]maintenance.OwnerDelays{},
	}
}

func (s *store) changeRules(change func(*maintenance.Rules)) {
	rules := *s.rules
	rules.Clusters, rules.Actions, rules.Gates = maps.Clone(rules.Clusters), maps.Clone(rules.Actions),
		maps.Clone(rules.Gates)
	rules.Policies, rules.Exclusions = slices.Clone(rules.Policies), slices.Clone(rules.Exclusions)
	change(&rules)
	rules.Revision++
	s.rules = &rules
	for _, c := range s.clusters {
		c.wakeUp()
	}
}

// book stores a window, unless booking would refuse it.
func (s *store) book(id string, spec maintenance.WindowSpec) error {
	spec.Normalize(s.now)
	if err := maintenance.FirstError(spec.Check(), s.rules.CheckSteps(&spec)); err != nil {
		return err
	}
	window := &maintenance.Window{
		Meta: maintenance.Meta{ID: id, CreateTime: s.now}, UID: strconv.FormatUint(s.next(), 10), Spec: spec,
	}
	r := &record{window: window, tasks: map[string][]*maintenance.Task{}, written: map[string]int64{}}
	s.records = append(s.records, r)
	e := r.edit()
	for _, id := range s.rules.Covered(&spec.Scope) {
		truth := s.cluster(id).truth
		e.shares = append(e.shares, &maintenance.Share{
			Cluster: id, Wave: spec.WaveOf(s.rules.Clusters[id]), NodesVersion: truth.NodesVersion,
			NeedsApproval: planner.NeedsApproval(s.rules, window, id, truth),
		})
		for _, task := range planner.Resolve(window, id, truth) {
			e.changes = append(e.changes, maintenance.TaskChange{After: task})
		}
	}
	s.save(e, "")
	return nil
}

func (s *store) find(id string) *record {
	return s.records[slices.IndexFunc(s.records, func(r *record) bool { return r.window.ID == id })]
}

func (r *record) edit() *edit {
	e := &edit{record: r, window: new(*r.window)}
	for _, share := range r.shares {
		e.shares = append(e.shares, new(*share))
	}
	return e
}

func (r *record) allTasks() (tasks []*maintenance.Task) {
	for _, share := range r.shares {
		tasks = append(tasks, r.tasks[share.Cluster]...)
	}
	return tasks
}

func (r *record) task(cluster, id string) *maintenance.Task {
	if at := slices.IndexFunc(r.tasks[cluster], func(t *maintenance.Task) bool { return t.ID == id }); at >= 0 {
		return r.tasks[cluster][at]
	}
	return nil
}

func shareOf(shares []*maintenance.Share, cluster string) *maintenance.Share {
	if at := slices.IndexFunc(shares, func(s *maintenance.Share) bool { return s.Cluster == cluster }); at >= 0 {
		return shares[at]
	}
	return nil
}

// task hands out a copy of a stored task, which is saved with the edit.
func (e *edit) task(stored *maintenance.Task) *maintenance.Task {
	e.changes = append(e.changes, maintenance.TaskChange{Before: stored, After: stored.Clone()})
	return e.changes[len(e.changes)-1].After
}

// save settles the window, and wakes the clusters that must hear of it. The author needs no waking.
func (s *store) save(e *edit, author string) {
	r, affected := e.record, map[string]bool{}
	r.revision++
	for _, change := range e.changes {
		task := change.After
		if task == nil {
			task = change.Before
		}
		share, old := shareOf(e.shares, task.Cluster), r.task(task.Cluster, task.ID)
		if reflect.DeepEqual(old, change.After) {
			continue
		}
		share.Progress.Count(old, -1)
		share.Progress.Count(change.After, 1)
		tasks := slices.DeleteFunc(slices.Clone(r.tasks[task.Cluster]),
			func(t *maintenance.Task) bool { return t == old })
		if change.After != nil {
			if task.Stage == maintenance.Waiting {
				share.Finished, share.DoneTime = false, time.Time{}
			}
			tasks = append(tasks, task)
			slices.SortFunc(tasks, func(a, b *maintenance.Task) int { return strings.Compare(a.ID, b.ID) })
		}
		r.tasks[task.Cluster], r.written[task.Cluster], affected[task.Cluster] = tasks, r.revision, true
	}
	s.record(e.window.Settle(e.shares, s.now))
	outdated := e.window.State != r.window.State || !e.window.Status.Rollout.Equal(r.window.Status.Rollout) ||
		author == "" && (!reflect.DeepEqual(&e.window.Control, &r.window.Control) ||
			!reflect.DeepEqual(&e.window.Spec, &r.window.Spec))
	if outdated {
		e.window.Version, e.window.UpdateTime = e.window.Version+1, s.now
	}
	for _, share := range e.shares {
		if share.Cluster != author &&
			(affected[share.Cluster] || outdated && share.Open() ||
				author == "" && !reflect.DeepEqual(share, shareOf(r.shares, share.Cluster))) {
			s.cluster(share.Cluster).wakeUp()
		}
	}
	r.window, r.shares = e.window, e.shares
}

func (s *store) record(events []maintenance.Event) {
	for i := range events {
		s.say("%s %s: %s", strings.Replace(strings.TrimPrefix(events[i].Subject, "windows/"), "/tasks/", " ", 1),
			events[i].Type, events[i].Message)
		if events[i].Type == maintenance.WindowOverridden || events[i].Type == maintenance.PodDeleted {
			s.events = append(s.events, events[i])
		}
	}
}

// work reads a cluster's open windows.
func (s *store) work(cluster string) (open []*maintenance.Work) {
	for _, r := range s.records {
		if work := r.work(cluster); work != nil {
			open = append(open, work)
		}
	}
	slices.SortFunc(open, func(a, b *maintenance.Work) int { return strings.Compare(a.Window.ID, b.Window.ID) })
	return open
}

func (r *record) work(cluster string) *maintenance.Work {
	if share := shareOf(r.shares, cluster); share != nil && share.Open() {
		return &maintenance.Work{Window: r.window, Share: share, Tasks: r.tasks[cluster], Revision: r.revision}
	}
	return nil
}

// holders lists the tasks that hold anything in a cluster.
func (s *store) holders(cluster string) (tasks []*maintenance.Task) {
	for _, r := range s.records {
		for _, task := range r.tasks[cluster] {
			if task.Holds() {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}

func (s *store) holder(cluster, node string) *maintenance.Task {
	for _, task := range s.holders(cluster) {
		if task.Node == node {
			return task
		}
	}
	return nil
}

func (s *store) busy() (clusters []string) {
	for _, c := range s.clusters {
		if len(s.holders(c.id)) > 0 {
			clusters = append(clusters, c.id)
		}
	}
	return clusters
}

// stale reports whether something that the change was planned from has changed since.
func (s *store) stale(cluster string, change *maintenance.Change) bool {
	if change.RulesRevision != 0 && change.RulesRevision != s.rules.Revision {
		return true
	}
	for _, part := range change.Windows {
		r := s.find(part.From.Window.ID)
		if !s.unguarded && (r.window.Version != part.From.Window.Version || r.written[cluster] > part.From.Revision) {
			return true
		}
	}
	return slices.ContainsFunc(change.FleetLimits, func(limit maintenance.FleetLimit) bool {
		return !limit.Admits(cluster, s.busy())
	})
}

// commit stores a change that is not stale.
func (s *store) commit(cluster string, change *maintenance.Change) {
	s.record(change.Events)
	for _, part := range change.Windows {
		e := s.find(part.From.Window.ID).edit()
		share := shareOf(e.shares, cluster)
		progress := share.Progress
		*share = *part.Share
		share.Progress, e.changes = progress, part.Tasks
		s.save(e, cluster)
	}
	s.headcounts[cluster] = s.headcounts[cluster].With(change.Headcounts)
	if len(change.OwnerDelays) > 0 {
		s.detail("%s: the owners' clocks become %s", cluster, asJSON{change.OwnerDelays})
	}
	s.ownerDelays[cluster] = s.ownerDelays[cluster].With(change.OwnerDelays)
	if change.Disruptions != nil {
		s.disruptions[cluster] = change.Disruptions
	}
}
