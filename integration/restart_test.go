package integration_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// restartStages each bring a window to a stage, and return what to do while the server is down and
// what to check once it is back.
var restartStages = map[string]func(*trial) (whileDown func(), whenBack func()){
	"planned": func(s *trial) (func(), func()) {
		s.start(object{"startTime": s.after(time.Hour)})
		return func() {}, func() { s.do("startNow"); s.succeedsOnce() }
	},
	"cordoning": func(s *trial) (func(), func()) {
		lift := s.refuseCordonChange(true)
		s.start(nil)
		s.blockedBy("NodeWriteFailed")
		return lift, s.succeedsOnce
	},
	"evicting": func(s *trial) (func(), func()) {
		unpin := s.pin(0)
		s.start(nil)
		s.blockedBy("UnsatisfiableBudget")
		return unpin, s.succeedsOnce
	},
	"replacing": func(s *trial) (func(), func()) {
		s.stallReplacement()
		return func() { s.AddNode(kubelet.Node{}) }, func() { s.succeedsOnce(); s.requireRestored(1) }
	},
	"replacing, and then cancelled": func(s *trial) (func(), func()) {
		s.stallReplacement(s.on(0, "web", 1).MaxUnavailable("0"))
		return func() {}, func() { s.do("cancel"); s.endsClean("CANCELLED"); s.requireRestored(1) }
	},
	"calling the hook": func(s *trial) (func(), func()) {
		answer := make(chan struct{})
		s.hook.Respond(func(harness.Call) harness.Reply { return harness.Reply{After: answer} })
		s.start(nil)
		s.hook.Await(1)
		return func() { close(answer) }, func() {
			s.succeedsOnce()
			if calls, ids := len(s.hook.Calls()), s.webhookIDs(); calls < 2 || len(ids) != 1 {
				s.t.Errorf("the hook had %d calls with the IDs %q, want it called again with the same", calls, ids)
			}
		}
	},
	"awaiting the callback": func(s *trial) (func(), func()) {
		s.hook.Always(http.StatusAccepted)
		s.start(nil)
		s.blockedBy("ActionPending", "has yet to call :complete")
		return func() {}, func() { s.callBack(s.hook.Calls()[0]); s.succeedsOnce(); s.requireCalls(1) }
	},
	"verifying": func(s *trial) (func(), func()) {
		s.start(object{"verify": object{"bootIdChanged": true}})
		s.blockedBy("CheckNotMet")
		return func() { harness.Must(s.t, s.Cluster.Kubelets.Boot(s.t.Context(), s.Nodes[0], kubelet.Versions{})) },
			func() { s.succeedsOnce(); s.requireCalls(1) }
	},
	"uncordoning": func(s *trial) (func(), func()) {
		lift := s.refuseCordonChange(false)
		s.start(nil)
		s.blockedBy("NodeWriteFailed")
		return lift, func() { s.succeedsOnce(); s.requireCalls(1) }
	},
}

// succeedsOnce is succeeds for a node that went through its life once, and in order.
func (s *trial) succeedsOnce() {
	s.t.Helper()
	s.succeeds()
	if life := s.changes(0, fullLife...); life.CheckOrder(fullLife...) != nil || len(life) != len(fullLife) {
		s.t.Errorf("the node's life was:\n%s", life)
	}
}

func TestKillInEveryStage(t *testing.T) {
	t.Parallel()
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: harness.SharedCluster(t, "east").KubeconfigPath()})
	liftClusterBudget(server, harness.SharedCluster(t, "east"))
	var whileDown, whenBack []func()
	for stage, reach := range restartStages {
		s := newTrial(t, server, harness.NewPool(t, 1))
		t.Logf("pool %s is killed while %s", s.Name, stage)
		down, back := reach(s)
		whileDown, whenBack = append(whileDown, down), append(whenBack, back)
	}
	server.Kill()
	for _, step := range whileDown {
		step()
	}
	server.Start()
	for _, check := range whenBack {
		check()
	}
}

func TestPrivatePostgresKeepsAWindowThroughRestarts(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 1)
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath(), PrivateDatabase: true})
	s := newTrial(t, server, pool)
	s.start(object{"action": "manual"})
	s.taskReaches(0, "MAINTAINING")
	server.Stop()
	server.Start()
	s.doTask(0, "complete")
	server.Restart()
	s.succeedsOnce()
}

func TestPrivatePostgresIsStartedAgainInMidDrain(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 2)
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath(), PrivateDatabase: true})
	s := newTrial(t, server, pool)
	unpin := s.pin(0)
	s.startOnFirst(nil)
	s.blockedBy("UnsatisfiableBudget")

	lines, err := os.ReadFile(filepath.Join(server.Options.DataDir, "postgres", "server", "data", "postmaster.pid"))
	harness.Must(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(lines))[0])
	harness.Must(t, err)
	harness.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	unpin()
	s.succeeds()
	if !strings.Contains(server.Log(), "is started again") {
		t.Error("the log does not say what happened")
	}
}
