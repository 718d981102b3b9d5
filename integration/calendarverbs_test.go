package integration_test

import (
	"slices"
	"strings"
	"time"
)

// buttonOf names the button of a verb of a task.
func (s *calendarScene) buttonOf(window, node, verb string) string {
	return strings.TrimPrefix(s.task(window, node), "/v1/") + ":" + verb
}

func (s *calendarScene) steersAWindow() {
	s.book("steered", object{
		"nodes": s.only(0, 1), "startTime": "2037-12-01T00:00:00Z",
		"waves": []object{{"clusters": []string{s.Cluster.Name}, "soak": "1h"}},
		"steps": []object{{"phase": "ROLLBACK", "action": "hook"}},
	})
	b := s.tab()
	b.open("/windows/steered")
	b.confirm("windows/steered:pause")
	b.sees("#title", "Paused")
	b.confirm(s.buttonOf("steered", s.Nodes[1], "skip"))
	s.awaitTask("steered", s.Nodes[1], "SKIPPED")
	b.confirm("windows/steered:resume")
	b.sees("#title", "Planned")
	b.confirm("windows/steered:start", "reason", "It cannot wait")
	b.sees("#waves", "Soaking")
	b.confirm("windows/steered:complete")
	b.sees("#title", "Succeeded")
	b.confirm("windows/steered:rollback")
	s.awaitWindow("steered", "ROLLED_BACK")
	b.sees("#title", "Rolled back")
	b.run(`fetch($("#report-md").href).then(async (r) => { window.report = await r.text() })`)
	b.await(`window.report.includes(%s)`, s.Nodes[0]+" (rollback)")

	var calls []string
	for _, call := range s.hook.Calls() {
		calls = append(calls, call.Get("phase").String()+" "+call.Get("node").String())
	}
	if want := []string{"MAIN " + s.Nodes[0], "ROLLBACK " + s.Nodes[0]}; !slices.Equal(slices.Compact(calls), want) {
		s.t.Errorf("the hook was called for %q, want %q", calls, want)
	}
}

func (s *calendarScene) releasesAFailedNode() {
	node := s.Nodes[0]
	s.book("botched", object{"nodes": s.only(0), "action": "manual"})
	b := s.tab()
	b.open("/windows/botched")
	b.confirm(s.buttonOf("botched", node, "fail"), "error", "The screw is stuck")
	s.awaitTask("botched", node, "FAILED")
	if !s.Node(node).Spec.Unschedulable {
		s.t.Errorf("%s is schedulable after its action failed", node)
	}
	b.confirm(s.buttonOf("botched", node, "release"))
	s.server.Await(s.task("botched", node), "holdsNode", "false")
	if s.Node(node).Spec.Unschedulable {
		s.t.Errorf("%s is still cordoned after its release", node)
	}
	b.lacks(byID(s.buttonOf("botched", node, "release")))
}

func (s *calendarScene) retriesAfterTheEnd() {
	node := s.Nodes[0]
	s.book("late", object{"title": "Late work", "nodes": s.only(0), "action": "manual"})
	s.server.Await(s.task("late", node), "action", "manual")
	s.endIn("late", time.Second)
	b := s.tab()
	b.open("/?view=day&state=running")
	b.sees(".bar", "Late work · past its end")
	b.sees("#under-way", "Late work")

	s.server.Post(s.task("late", node)+":complete", object{"error": "No spare part"})
	s.awaitWindow("late", "FAILED")
	b.open("/inbox")
	b.click(byID(s.buttonOf("late", node, "retry")))
	b.sees("dialog", "The window has ended")
	b.click("dialog #confirm")
	b.sees("#manual", node)
	s.server.Post(s.task("late", node)+":complete", object{})
	s.awaitWindow("late", "SUCCEEDED")
}
