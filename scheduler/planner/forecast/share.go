package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/rollout"
)

// share is one window's work in one cluster.
type share struct {
	window  *window
	cluster *cluster
	stored  *maintenance.Share
	shape   rollout.Shape
	pods    *pods

	jobs   []*job
	queues []*queue
	// steps is the pace of the steps around the nodes, if there are any, and stepsTask their task once there is one.
	steps     *pace
	stepsTask *maintenance.Task

	// urgency is its window's, as of the cluster's latest round.
	urgency int
	// due means that its turn has come, closing that its jobs have ended, and done that all has.
	due, closing, done bool
	dueTime            time.Time
	// sharing counts the busy jobs that no policy counts, and failed the nodes that failed tasks keep.
	waiting, busy, sharing, succeeded, failed int
	// ready is when its gates, its first steps and the workloads let it go on. proved is when the canaries have soaked.
	ready, proved time.Time
	// served is when it last started a job, and zone that job's.
	served time.Time
	zone   string
	// took is how long each node that succeeded took, shortest first.
	took []time.Duration

	begin, end, busySince time.Time
	working               time.Duration
}

// job is a task that has not ended.
type job struct {
	*maintenance.Task
	node  *node
	queue *queue
	pace  *pace
	// rank is its place in the window's order, and tries counts its starts.
	rank, tries int
	start, end  time.Time
	// replaced is when the pods that it moves are ready elsewhere.
	replaced time.Time
}

// queue is the waiting jobs that the rules treat alike, in order.
type queue struct {
	calendar *calendar
	pool     *pool
	turn     int
	jobs     []*job
	waits    waits
	hold     hold
}

// turns are the parts of a rotation, which follow each other.
var turns = map[maintenance.TaskKind]int{maintenance.RotationStartTask: -1, maintenance.RotationFinishTask: 1}

func newShare(w *window, c *cluster, stored *maintenance.Share, tasks []*maintenance.Task) *share {
	s := &share{window: w, cluster: c, stored: stored, served: w.spec.StartTime, begin: stored.BeginTime}
	size, preflight := 0, w.preflight(c.ID)
	var ends []time.Time
	for _, t := range tasks {
		if t.Kind == maintenance.NodeTask && !t.Undoes() {
			size++
		}
		switch s.end = recurrence.Later(s.end, t.Times.End); {
		case t.Kind == maintenance.ClusterStepsTask:
			s.stepsTask = t
		case t.State() == maintenance.TaskSucceeded && t.Kind == maintenance.NodeTask:
			ends, s.took = append(ends, t.Times.End), append(s.took, t.Times.End.Sub(t.Times.Start))
		case t.Stage == maintenance.Stuck && !w.undoing():
			s.failed++
		}
	}
	slices.Sort(s.took)
	slices.SortFunc(ends, time.Time.Compare)
	for _, end := range ends {
		s.noteSuccess(end)
	}
	s.shape = rollout.ShapeOf(w.spec, size)
	s.addJobs(tasks, preflight)
	s.pods = newPods(s, preflight)
	if len(w.spec.StepsIn(maintenance.PhaseBeforeNodes, maintenance.PhaseAfterNodes)) > 0 {
		s.steps = w.run.history.pace(w.Window, source{cluster: c.ID, kind: maintenance.ClusterStepsTask})
	}
	s.resume()
	return s
}

func (w *window) preflight(cluster string) *maintenance.Preflight {
	for _, p := range w.Preflights {
		if p.Cluster == cluster {
			return p
		}
	}
	return &maintenance.Preflight{}
}

// addJobs keeps the preflight's order, after the tasks that the window names as first.
func (s *share) addJobs(tasks []*maintenance.Task, preflight *maintenance.Preflight) {
	w, places, paces := s.window, make(map[string]int, len(preflight.Nodes)), map[source]*pace{}
	for i := range preflight.Nodes {
		places[preflight.Nodes[i].Name] = i - len(preflight.Nodes)
	}
	add := func(t *maintenance.Task) {
		like := source{cluster: t.Cluster, kind: t.Kind, undoes: t.Undoes()}
		if paces[like] == nil {
			paces[like] = w.run.history.pace(w.Window, like)
		}
		j := &job{Task: t, node: s.cluster.node(t.Node), pace: paces[like], rank: places[t.Node]}
		if slices.Contains(w.Control.First, t.ID) {
			j.rank -= len(tasks)
		}
		s.jobs = append(s.jobs, j)
	}
	for _, t := range tasks {
		calledOff := w.Control.Cancelled || t.SkippedBy != "" || w.undoing() && !t.Undoes()
		if t.Kind != maintenance.ClusterStepsTask && !t.Stage.Settled() && (!calledOff || !t.Times.Maintain.IsZero()) {
			add(t)
		}
		if w.undoing() && !s.stored.Reversed && !t.ChangeTime.IsZero() {
			add(maintenance.NewUndoTask(t, t.Node, t.NodeUID, maintenance.Undo{Of: t.ID, Time: t.ChangeTime}))
		}
	}
	slices.SortStableFunc(s.jobs, func(a, b *job) int {
		return cmp.Or(b.Undo.Time.Compare(a.Undo.Time), cmp.Compare(a.rank, b.rank))
	})
	type kind struct {
		pool *pool
		turn int
		hold string
	}
	queues := map[kind]*queue{}
	for i, j := range s.jobs {
		held, heldAs := s.holdOf(j)
		key := kind{s.cluster.poolOf(j.node), turns[j.Kind], heldAs}
		if queues[key] == nil {
			permitted := s.cluster.calendar(key.pool, w.spec.ChangeType)
			queues[key] = &queue{calendar: permitted, pool: key.pool, turn: key.turn, hold: held}
			s.queues = append(s.queues, queues[key])
		}
		j.rank, j.queue = i, queues[key]
	}
}

// resume goes on with the jobs that are at work, and queues the others.
func (s *share) resume() {
	now := s.window.run.now
	postponed := s.window.spec.StartTime.After(now)
	var started []*job
	for _, j := range s.jobs {
		atWork := j.Stage != maintenance.Waiting && j.Stage != maintenance.Examining
		if atWork && (!postponed || !j.Times.Maintain.IsZero()) || s.shape.Parks && !s.begin.IsZero() && !postponed {
			started = append(started, j)
		} else {
			j.queue.jobs, s.waiting = append(j.queue.jobs, j), s.waiting+1
		}
	}
	if t := s.stepsTask; s.steps != nil && t != nil && !t.Times.Start.IsZero() {
		s.ready = cmp.Or(t.Times.SetUp, recurrence.Later(now, t.Times.Start.Add(s.steps.of[setUp])))
	}
	slices.SortStableFunc(started, func(a, b *job) int { return a.Times.Start.Compare(b.Times.Start) })
	size := 1
	if s.shape.Waits() {
		size = max(len(started), 1)
	}
	for unit := range slices.Chunk(started, size) {
		s.play(unit, true)
	}
}

// costs reports whether the job takes a node out of service for which no other stands in.
func (s *share) costs(j *job) bool { return j.Kind == maintenance.NodeTask && !s.shape.StandIns }

func (s *share) noteSuccess(end time.Time) {
	wave := s.window.spec.Wave(s.stored.Wave)
	if s.succeeded++; s.succeeded == wave.Canary {
		s.proved = s.window.soak(end, wave.CanarySoak)
	}
}

// typical is the median, by which the planner judges whether another node fits before the window's end.
func (s *share) typical() time.Duration {
	if len(s.took) == 0 {
		return 0
	}
	return s.took[(len(s.took)-1)/2]
}

// settle ends the share once it has nothing left that could start.
func (s *share) settle() {
	if s.closing || !s.due || s.busy > 0 || s.waiting > 0 && !s.window.over {
		return
	}
	r := s.window.run
	at := r.now
	if t := s.stepsTask; s.steps != nil && !s.ready.IsZero() && (t == nil || !t.Stage.Settled()) {
		if t != nil {
			at = cmp.Or(t.Times.TearDown, at)
		}
		at = recurrence.Later(r.now, at.Add(s.steps.of[tearDown]))
		s.end = at
	}
	s.closing = true
	r.at(at, func() {
		s.done = true
		s.window.advance()
	})
}
