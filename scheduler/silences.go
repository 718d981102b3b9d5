package scheduler

import (
	"context"
	"reflect"
	"time"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const silenceRetry = 5 * time.Second

// silences keeps Alertmanager's silences in step with the tasks at work. It remembers nothing that
// matters: each round compares with what Alertmanager has, so recovery is the ordinary path.
type silences struct {
	// sent is what the latest round was for. Its gate is nil if there has been none.
	sent    gate.Silences
	running bool
	// next is when to go again although nothing has changed, or zero.
	next   time.Time
	failed bool
}

func (l *loop) syncSilences(ctx context.Context, snapshot *planner.Snapshot) {
	s, want := &l.silences, wantedSilences(snapshot)
	old := s.sent.Gate
	if len(s.sent.Tasks) > 0 && !s.failed && (want.Gate == nil || want.Gate.Alertmanager.URL != old.Alertmanager.URL) {
		// The setting has moved away from an Alertmanager that still has silences of ours.
		want = gate.Silences{Gate: old, Rule: s.sent.Rule, Cluster: s.sent.Cluster}
	}
	if s.running || want.Gate == nil || reflect.DeepEqual(want, s.sent) && (s.next.IsZero() || !l.due(s.next)) {
		return
	}
	s.sent, s.running = want, true
	l.tasks.Go(func() {
		err := l.inTerm(ctx, func(ctx context.Context) error { return l.gates.Silence(ctx, want) })
		answer := effect.Answer{}
		if err != nil {
			answer.Error = err.Error()
		}
		countEffect("silence", &answer)
		l.inbox.deliver(func() {
			if err != nil && !s.failed {
				l.log.WarnContext(ctx, "silences could not be set, and are tried again; the work goes on", "error", err)
			}
			s.running, s.failed, s.next = false, err != nil, time.Time{}
			if s.failed {
				s.next = time.Now().Add(silenceRetry)
			} else if len(want.Tasks) > 0 {
				s.next = time.Now().Add(gate.SilenceRenewal)
			}
		})
	})
}

// wantedSilences leaves out a task that has failed, since its node's alerts are then news.
func wantedSilences(snapshot *planner.Snapshot) gate.Silences {
	rule := snapshot.Cluster.NodeSettings.Silence
	if rule == nil {
		return gate.Silences{}
	}
	alerts := snapshot.Rules.Gates[rule.Gate]
	if alerts == nil || alerts.Alertmanager == nil {
		return gate.Silences{}
	}
	want := gate.Silences{Gate: alerts, Rule: *rule, Cluster: snapshot.Cluster.ID, Tasks: map[string]string{}}
	for _, work := range snapshot.Work {
		for _, task := range work.Tasks {
			if task.Kind == maintenance.NodeTask && task.Holds() && task.Stage != maintenance.Stuck &&
				task.Stage != maintenance.Waiting {
				want.Tasks[task.Node] = task.Name()
			}
		}
	}
	return want
}
