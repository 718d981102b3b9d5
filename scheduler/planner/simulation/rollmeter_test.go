package simulation

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

// darkPoll is how exactly the meter sees a workload come back.
const darkPoll = 10 * time.Millisecond

// rollMeter watches one roll from the cluster's side, whoever makes it.
type rollMeter struct {
	c     *cluster
	shape rollShape
	began time.Time
	// out has when each cordoned node was cordoned, or last had a pod evicted. back has when each was uncordoned.
	out, back map[string]time.Time

	length time.Duration
	// waits is the time from each node's cordon to its last eviction, summed.
	waits           time.Duration
	pods, evictions int
	// several is for the workloads of two or more pods, and single for the rest.
	several, single darkness
}

// darkness is the time in which at least one workload of a set had no ready pod.
type darkness struct {
	total time.Duration
	since time.Time
	// now has the workloads that have none at present, and ever those that had none at some time.
	now, ever map[*workload]bool
}

// measureRoll fails unless the roller maintains each node once, empty, and within its slots.
func measureRoll(tb testing.TB, s rollShape, seed uint64, roll roller) *rollMeter {
	tb.Helper()
	c := s.build(seed)
	m := &rollMeter{c: c, shape: s, began: c.now, out: map[string]time.Time{}, back: map[string]time.Time{}}
	for _, d := range []*darkness{&m.several, &m.single} {
		d.now, d.ever = map[*workload]bool{}, map[*workload]bool{}
	}
	for _, app := range c.workloads {
		m.pods += app.replicas
	}
	c.checker.checks = []check{{"rollMeter", func(_ *checker, seen moment) error { return m.see(seen) }}}
	if err := roll(c, s); err != nil {
		tb.Fatal(err)
	}
	c.runUntil(0)
	if c.checker.violation != nil {
		tb.Fatalf("seed %d: %v", seed, c.checker.violation)
	}
	if len(m.back) != s.nodes || len(m.several.now)+len(m.single.now) > 0 {
		tb.Fatalf("seed %d: %d of %d nodes were maintained, or a workload never came back", seed, len(m.back), s.nodes)
	}
	return m
}

func (m *rollMeter) see(seen moment) error {
	switch e := seen.(type) {
	case evicted:
		since, out := m.out[e.pod.Node]
		if !out {
			return fmt.Errorf("%s is evicted from a node that is not cordoned", e.pod.Name)
		}
		m.evictions, m.waits, m.out[e.pod.Node] = m.evictions+1, m.waits+m.c.now.Sub(since), m.c.now
		if app := m.c.workloadOf(e.pod); app.replicas > 1 {
			m.several.watch(m.c, app)
		} else {
			m.single.watch(m.c, app)
		}
	case written:
		if e.before.Unschedulable != e.after.Unschedulable {
			return m.seeCordon(e.after.Name, e.after.Unschedulable)
		}
	}
	return nil
}

func (m *rollMeter) seeCordon(node string, on bool) error {
	now := m.c.now
	if on {
		if m.out[node] = now; len(m.out) > m.shape.slots || !m.back[node].IsZero() {
			return fmt.Errorf("%s is cordoned without a slot, or again", node)
		}
		return nil
	}
	if len(m.c.tenants(node)) > 0 || now.Sub(m.out[node]) < m.shape.work {
		return fmt.Errorf("%s is uncordoned before it can have been maintained", node)
	}
	delete(m.out, node)
	m.back[node], m.length = now, now.Sub(m.began)
	return nil
}

// idle is the time for which slots stood empty at the end, summed.
func (m *rollMeter) idle() (sum time.Duration) {
	uncordons := slices.SortedFunc(maps.Values(m.back), time.Time.Compare)
	for _, last := range uncordons[len(uncordons)-m.shape.slots:] {
		sum += m.length - last.Sub(m.began)
	}
	return sum
}

// watch is called after each eviction, since nothing else takes a ready pod in a roll.
func (d *darkness) watch(c *cluster, app *workload) {
	if d.now[app] || c.ready(app) > 0 {
		return
	}
	if len(d.now) == 0 {
		d.since = c.now
	}
	d.now[app], d.ever[app] = true, true
	c.pollUntil(darkPoll, func() bool { return c.ready(app) > 0 }, func() {
		if delete(d.now, app); len(d.now) == 0 {
			d.total += c.now.Sub(d.since)
		}
	})
}
