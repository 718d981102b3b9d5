package faults_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
)

const (
	restorePoolSize = 6
	restoreBudget   = 3
)

// restoreRoundFaults is that round's share of -faults, with which both rounds take about as long.
func restoreRoundFaults() int { return *faultCount / 3 }

// A restore loses what was acknowledged, which other traffic could not live with. So it has a round of its own.
func TestPromisesHoldThroughRestores(t *testing.T) {
	t.Parallel()
	r := newRound(t, restorePoolSize, restoreRoundFaults())
	web := r.pool.Workload("web", 4)
	r.pool.Deploy(web.Deployment(), web.MinAvailable("2"), r.pool.Workload("dns", 2).Deployment())
	r.losesData, r.evidence.MaxUnavailable = true, restoreBudget
	r.evidence.Workloads = map[string]checker.Workload{"web": {Replicas: 4, MinReady: 2}, "dns": {Replicas: 2}}
	observer := r.pool.Observe()
	r.define()

	o := restores{r, rand.New(rand.NewPCG(*seed, 200)), filepath.Join(t.TempDir(), "backup")}
	r.run(observer, o.keepRestoring, processFaults, apiFaults, hookFaults)
	if err := checker.CheckRestores(&r.evidence); err != nil {
		t.Errorf("seed %d: %v", *seed, err)
	}
}

// restores is the traffic of an operator who backs up in the middle of a window, and later goes back to that.
type restores struct {
	*round
	random *rand.Rand
	backup string
}

func (o restores) keepRestoring() {
	for n := 0; !o.calm.Load() && o.ctx.Err() == nil; n++ {
		kept, lost, fresh := fmt.Sprint("kept-", n), fmt.Sprint("lost-", n), fmt.Sprint("fresh-", n)
		o.workAcrossBackup(kept, lost, n)
		if o.ctx.Err() != nil {
			return
		}

		restore := &checker.Restore{Released: map[string]int64{}}
		o.strike(fault{name: "a restore", inject: alone(func(*round, *rand.Rand) { o.goBack(restore) })}, o.random)
		for _, node := range o.events(kept).Strings(`events.#(type=="task.drained")#.node`) {
			restore.Drained = append(restore.Drained, checker.Task{Window: kept, Node: node})
		}
		o.hold(restore, fresh)
		o.resume(restore, kept, fresh)
		o.evidence.Restores = append(o.evidence.Restores, *restore)
	}
}

// workAcrossBackup leaves, by turns, actions at work that began after the backup, some that began before it, and only
// those that chance leaves.
func (o restores) workAcrossBackup(kept, lost string, turn int) {
	nodes, work := slices.Clone(o.pool.Nodes), []string{workLater, workLater, workQuick}[turn%3]
	o.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	o.start(kept, nodes[:4], work)
	o.awaitActions(kept, o.random.IntN(3))
	o.hook.lingers.Store(turn%3 == 1)
	o.backUp()
	o.hook.lingers.Store(true)
	// An action of a window that the backup lacks makes sure that the cluster shows the loss.
	o.start(lost, nodes[3:5], work)
	o.awaitActions(lost, 1)
}

func (o restores) start(id string, nodes []string, work string) {
	// A window does not count the nodes that it took after the backup, so only the policy's budget is judged.
	o.book(id, nodes, &checker.Window{MaxUnavailable: len(nodes)}, object{
		"parameters": object{"work": work}, "maxUnavailable": 1 + o.random.IntN(2), "maxFailures": len(nodes),
	})
}

func (o restores) awaitActions(id string, n int) {
	o.await(fmt.Sprintf("%d actions of window %s", n, id), func() bool {
		nodes := map[string]bool{}
		for _, call := range o.hook.Calls() {
			if call.Get("window").String() == "windows/"+id {
				nodes[call.Get("node").String()] = true
			}
		}
		return len(nodes) >= n
	})
}

func (o restores) backUp() {
	o.processes.Lock()
	defer o.processes.Unlock()
	harness.PostgresTool(o.t, "pg_dump", "--format=custom", "--file", o.backup, o.postgres.URL())
}

// goBack takes the first three steps of the manual.
func (o restores) goBack(restore *checker.Restore) {
	for _, replica := range o.replicas {
		replica.Kill()
	}
	other, err := url.Parse(o.postgres.URL())
	harness.Must(o.t, err)
	database := strings.TrimPrefix(other.Path, "/")
	other.Path = "/template1"
	harness.RunSQL(o.t, other.String(), "DROP DATABASE "+database+" WITH (FORCE)")
	harness.RunSQL(o.t, other.String(), "CREATE DATABASE "+database)
	harness.PostgresTool(o.t, "pg_restore", "--no-owner", "--no-comments", "--single-transaction",
		"--dbname", o.postgres.URL(), o.backup)

	o.hook.lingers.Store(false)
	o.api.takeChanges()
	restore.Stopped, restore.CallsBefore = o.revision(), len(o.hook.Calls())
	for _, replica := range o.replicas {
		o.restart(replica)
	}
}

// hold gives Drydock reasons to act too soon: a fault, and a new window. The lanes' own faults may all be
// waiting for work to go on.
func (o restores) hold(restore *checker.Restore, fresh string) {
	stalling := slices.DeleteFunc(slices.Clone(processFaults), func(f fault) bool { return !f.stalls })
	o.strike(stalling[o.random.IntN(len(stalling))], o.random)
	o.start(fresh, []string{o.pool.Nodes[o.random.IntN(restorePoolSize)]}, workQuick)
	o.awaitBlocker(fresh, o.evidence.Windows[fresh], "DatabaseRestored")

	restore.Resumed, restore.Meanwhile = o.revision(), o.api.takeChanges()
	for _, call := range o.hook.Calls()[restore.CallsBefore:] {
		restore.Meanwhile = append(restore.Meanwhile, "the action of "+call.Get("task").String())
	}
}

// resume takes the ways out that the manual and the blockers name, until the windows have ended and no node is held.
func (o restores) resume(restore *checker.Restore, windows ...string) {
	resumes := 0
	o.await("the ways out of the restore to free all nodes", func() bool {
		// A write from before the restore may arrive late, and show more of the loss.
		if o.must(http.MethodGet, "/v1/restore", nil).Get("held").Bool() {
			resumes++
			o.resumeOnce(fmt.Sprintf("resume-%s-%d", windows[0], resumes))
		}
		// A task that the backup has just before its action takes a report only once it has called again.
		o.repeatCompletions(windows[0])
		ended := true
		for _, id := range windows {
			window := o.must(http.MethodGet, "/v1/windows/"+id, nil)
			ended = ended && hasEnded(window)
			for _, blocker := range window.Get(`blockers.#(reason=="TaskFailed")#`).Array() {
				if noteRelease(restore, blocker.Get("node").String(), o.revision()) {
					o.must(http.MethodPost, "/v1/"+blocker.Get("subject").String()+":release", object{})
				}
			}
		}
		unexplained := o.must(http.MethodGet, "/v1/clusters/"+o.pool.Cluster.Name, nil).Strings("unexplainedClaims")
		for _, node := range unexplained {
			if noteRelease(restore, node, o.revision()) {
				o.releaseClaim(node)
			}
		}
		return ended && len(unexplained) == 0 && !slices.ContainsFunc(o.pool.Nodes, func(name string) bool {
			return o.pool.Node(name).Spec.Unschedulable
		})
	})
}

func (o restores) resumeOnce(requestID string) {
	answer := o.must(http.MethodPost, "/v1/restore:resume", object{"requestId": requestID})
	o.t.Logf("resuming skips %s and fails %s", answer.Strings("skippedTasks"), answer.Strings("failedTasks"))
	for _, task := range answer.Strings("failedTasks") {
		o.evidence.Windows[strings.Split(task, "/")[1]].Fails = true
	}
}

// repeatCompletions reports again the ends of a window's runs, which the restore may have lost.
func (o restores) repeatCompletions(id string) {
	for _, call := range o.hook.Calls() {
		if call.Get("window").String() == "windows/"+id && call.Get("parameters.work").String() == workLater {
			o.complete(call)
		}
	}
}

// noteRelease reports false for a node that has been released already, which the API may not show yet.
func noteRelease(restore *checker.Restore, node string, revision int64) bool {
	_, done := restore.Released[node]
	if !done {
		restore.Released[node] = revision
	}
	return !done
}

func (o restores) releaseClaim(node string) {
	cmd := exec.CommandContext(o.ctx, harness.Binary(o.t),
		"release", "--yes", "--node", node, "--kubeconfig", o.pool.Cluster.KubeconfigPath())
	cmd.Env = harness.Environment()
	if out, err := cmd.CombinedOutput(); err != nil {
		o.abort(fmt.Errorf("drydock release --node %s: %w\n%s", node, err, out))
	}
}
