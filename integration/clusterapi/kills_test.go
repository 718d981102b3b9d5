//go:build realnode

package clusterapi_test

import (
	"slices"
	"strings"
	"testing"
)

func removesRecord(write string) bool { return strings.Contains(write, record+`":null`) }

func TestClusterAPISurvivesAKillAfterEveryWrite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fields object
		// kept is how many of the two nodes the window leaves out.
		kept int
	}{
		"successor first": {object{}, 1},
		"successor last":  {object{"maxUnavailable": "1", "strategy": object{"surge": object{"maxSurge": "0"}}}, 1},
		"a pool at once":  {object{"strategy": object{"blueGreen": object{}}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 2, "OnDelete")
			s.server.Stop()
			s.server.Options.Args = []string{"--lease-duration", "3s"}
			s.server.Start()
			// A kill that cuts an eviction off would block a budget for two minutes.
			s.Deploy(s.Workload("web", 3).Deployment())
			s.observer = s.Observe()
			s.upgrade(newVersion, s.Nodes...)
			always := func(string) bool { return true }
			s.wire.arm(always)
			replaced := s.Nodes[c.kept:]
			c.fields["nodes"] = replaced
			s.book("w", "surge", c.fields)
			var writes []string
			for !slices.ContainsFunc(writes, removesRecord) {
				s.await("a write", func() bool { return s.wire.trippedOn() != "" })
				s.server.Kill()
				writes = append(writes, s.wire.trippedOn())
				s.wire.arm(always)
				s.server.Start()
			}
			s.wire.arm(nil)
			s.awaitWindow("w", "SUCCEEDED")
			s.requireSettled(len(replaced), s.Nodes[:c.kept]...)
			s.requireDrainedFirst(replaced...)
			if len(writes) < 10*len(replaced) {
				t.Errorf("there were only these writes to be killed after: %q", writes)
			}
		})
	}
}

func TestClusterAPIReleaseRestoresTheSizeWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		after       string
		last, stays bool
	}{
		"a successor":       {after: `\"machine\":`, stays: true},
		"a pause":           {after: "pre-terminate", stays: true},
		"a deletion":        {after: "DELETE machines"},
		"a missing replica": {after: `\"extra\":-1`, last: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 1, "OnDelete")
			s.upgrade(newVersion, s.Nodes...)
			s.wire.arm(func(write string) bool { return strings.Contains(write, c.after) })
			observer, fields := s.Observe(), object{}
			if c.last {
				fields = object{"maxUnavailable": "1", "strategy": object{"surge": object{"maxSurge": "0"}}}
			}
			s.book("w", "surge", fields)
			s.await("the write "+c.after, func() bool { return s.wire.trippedOn() != "" })
			s.server.Kill()
			if c.stays {
				s.awaitSize(2)
				s.release()
				s.requireSettled(1, s.Nodes...)
				return
			}
			s.release()
			s.requireSettled(1)
			if len(observer.History().OnNode(s.Nodes[0]).Matching("Uncordoned")) > 0 {
				t.Error("a node was opened to pods after its Machine had been deleted")
			}
		})
	}
}
