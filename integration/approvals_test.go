package integration_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestApprovalsAndRecords(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"an edit evicts nothing until it is approved", 2, (*trial).editWaitsForApproval},
		trialCase{"manual steps are told apart", 1, (*trial).manualSteps},
		trialCase{"a skipped failure stays one", 2, (*trial).skippedFailure},
	)
}

// requireApproval binds the scene's pool, and returns an operator who can approve.
func (s *scene) requireApproval(pool *harness.Pool) *harness.Client {
	s.server.Post("/v1/policies?policyId="+pool.Name,
		object{"clusters": []string{pool.Cluster.Name}, "nodeSelector": pool.Selector, "requireApproval": true})
	return s.server.WithToken(s.server.Post("/v1/tokens?tokenId="+pool.Name,
		object{"role": "operator"}).Get("secret").String())
}

func (s *trial) editWaitsForApproval() {
	reviewer := s.requireApproval(s.Pool)
	s.Deploy(s.on(0, "batch", 1).Deployment())
	pod := s.pod("batch").Name
	s.AnnotatePod(pod, "karpenter.sh/do-not-disrupt", "true")
	s.startOnFirst(nil)
	reviewer.Post(s.path()+":approve", object{})
	s.blockedBy("WaitingForPod", pod)

	s.requireField(s.server.Patch(s.path(), object{"drain": object{"ignoreDoNotDisrupt": true}}), "state", "RUNNING")
	// The scheduler has seen the edit once it has acted on something that came after it.
	s.startAs(s.Name+"-later", object{"nodes": s.only(0)})
	reviewer.Post(s.path()+"-later:approve", object{})
	s.awaitBlocker(s.Name+"-later", "NodeBusy")
	s.server.Post(s.path()+"-later:cancel", object{})
	s.awaitWindow(s.Name+"-later", "CANCELLED")
	if now := s.pod("batch"); now.Name != pod || now.DeletionTimestamp != nil {
		s.t.Fatal("the pod was evicted under an edit that nobody had approved")
	}

	reviewer.Post(s.path()+":approve", object{})
	s.succeeds()
	s.requireField(s.server.Get(s.path()+":report"), "approvals.1.settings", "ignoreDoNotDisrupt")
}

func (s *trial) manualSteps() {
	s.start(object{"steps": []object{
		{"phase": "AFTER_ACTION", "action": "manual", "name": "Swap the disk"},
		{"phase": "AFTER_ACTION", "action": "manual"},
	}})
	s.blockedBy("ManualAction", "Swap the disk")
	first := object{"run": s.server.Get(s.taskPath(0)).Get("run").Int()}
	cli, task := userShellFor(s.t, s.server), s.Name+"/east."+s.Nodes[0]
	following := cli.start(argv("window follow " + s.Name))
	command := fmt.Sprintf("task complete %s --run %d", task, first["run"])
	following.await("Swap the disk", "drydock "+command)
	s.requireField(s.server.Do(http.MethodPost, s.taskPath(0)+":complete", object{}), "@this", "RUN_REQUIRED")
	cli.run(5, argv("task complete "+task), "Swap the disk", "drydock "+command)
	cli.run(0, argv("get tasks "+s.Name), "RUN", "Swap the disk")
	cli.run(0, argv(command))
	second := s.server.Await(s.taskPath(0), "step", "after action, step 2")
	following.await("after action, step 2", "--run "+second.Get("run").String())
	s.server.Expect(http.StatusBadRequest, http.MethodPost, s.taskPath(0)+":complete", first)
	s.server.Post(s.taskPath(0)+":complete", object{"run": second.Get("run").Int(), "error": "the rack is locked"})
	s.reaches("FAILED")
}

func (s *trial) skippedFailure() {
	s.hook.Script(harness.Reply{Status: http.StatusBadRequest})
	s.start(nil)
	failed := s.firstIn("FAILED")
	s.reaches("HALTED")
	s.doTask(failed, "release")
	s.server.Await(s.taskPath(failed), "holdsNode", "false")
	s.doTask(failed, "skip")

	s.endsClean("FAILED")
	report := s.server.Get(s.path() + ":report")
	s.requireField(report, "window.progress.[failed,succeeded,skipped,failures]", "[1,1,0,1]")
	s.requireField(report, "failures.#.node", s.Nodes[failed])
	s.requireField(s.server.Get(s.taskPath(failed)), "[state,skippedBy]", "FAILED", "admin")
}

func TestApprovalInOneClusterHoldsAll(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	reviewer := f.requireApproval(f.production)
	f.book("w", object{"clusters": []string{"east", "west"}, "nodes": []string{f.Nodes[0], f.production.Nodes[0]}})
	f.server.Await(f.task("w", f.Nodes[0]), "blockers.0.reason", "ApprovalRequired")
	f.awaitWindow("w", "PENDING_APPROVAL")
	if f.Node(f.Nodes[0]).Spec.Unschedulable || len(f.hook.Calls()) > 0 {
		t.Error("work began in the cluster that needs no approval of its own")
	}
	reviewer.Post("/v1/windows/w:approve", object{})
	f.awaitWindow("w", "SUCCEEDED")
}

func TestABareNameStaysWithTheClusterThatHadItAtBooking(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	name, cli := f.production.Nodes[0], userShellFor(t, f.server)
	cli.run(0, argv("window create w --cluster east,west --action hook --nodes "+name+" --start", "in 48h"))
	harness.Must(t, f.Cluster.Kubelets.Register(t.Context(), kubelet.Node{
		Name: name, Labels: map[string]string{harness.PoolLabel: f.Name},
	}))
	f.server.Await("/v1/clusters/east/nodes?filter="+url.QueryEscape(`node="`+name+`"`), "nodes.#", "1")
	cli.run(0, argv("window update w --start now"))
	f.awaitWindow("w", "SUCCEEDED")
	if calls := len(f.hook.Calls()); calls != 1 {
		t.Errorf("the action ran on %d nodes, want only the one in west", calls)
	}
}

func TestANodeNameInTwoClustersNeedsItsCluster(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	twin := f.production.Nodes[0]
	harness.Must(t, f.Cluster.Kubelets.Register(t.Context(), kubelet.Node{
		Name: twin, Labels: map[string]string{harness.PoolLabel: f.Name},
	}))
	cli := userShellFor(t, f.server)
	cli.run(2, argv("window create --cluster east,west --action hook --nodes "+twin), "east, west", "east/"+twin)
	cli.run(2, argv("window create --cluster east --action hook --nodes west/"+twin), "none of the window's clusters")
	cli.run(0, argv("window create w --cluster east,west --action hook --nodes east/"+twin+","+f.Nodes[0]),
		"begins at once")
	f.awaitWindow("w", "SUCCEEDED")
	f.server.Await("/v1/windows/w/tasks?filter="+url.QueryEscape(`node="`+twin+`"`), "tasks.#.cluster", "east")
	if calls := len(f.hook.Calls()); calls != 2 {
		t.Errorf("the action ran on %d nodes, want 2", calls)
	}

	cli.run(0, argv("window create later --cluster east --action hook --nodes "+twin+" --start", "in 48h"))
	cli.run(2, argv("window update later --start", "2020-01-09 02:00"), "more than a day")
	cli.run(0, argv("window update later --start now"), "begins at once")
	f.awaitWindow("later", "SUCCEEDED")
}
