//go:build realnode

package clusterapi_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// guide has the examples of docs/cluster-api.md that have yet to be run, each as its language and its text.
type guide struct {
	*scene
	examples [][]string
}

var examplePattern = regexp.MustCompile("(?s)```(\\w+) by=TestClusterAPIGuide\n(.*?)```")

// follow runs the next example, which has to have these words.
func (g *guide) follow(words string) {
	g.t.Helper()
	language, text := g.examples[0][1], g.examples[0][2]
	if g.examples = g.examples[1:]; !strings.Contains(text, words) {
		g.t.Fatalf("the next example lacks %q:\n%s", words, text)
	}
	kubeconfig := harness.Kubeconfig(g.t, g.mgmt.Admin(), g.east.Admin())
	// No occurrence of the schedule may be under way by itself.
	farOff := fmt.Sprintf(`"0 %d `, (time.Now().UTC().Hour()+12)%24)
	text = strings.NewReplacer("workers", g.Name, "~/.kube/config", kubeconfig, `"0 22 `, farOff).Replace(text)
	if language == "http" {
		request, body, _ := strings.Cut(text, "\n")
		method, path, _ := strings.Cut(request, " ")
		g.server.Expect(http.StatusOK, method, path, body)
		return
	}
	bin := g.t.TempDir()
	harness.Must(g.t, os.Symlink(harness.Binary(g.t), filepath.Join(bin, "drydock")))
	harness.Must(g.t, os.Symlink(g.mgmt.KubectlPath, filepath.Join(bin, "kubectl")))
	succeed(g.t, func() *exec.Cmd {
		cmd := exec.Command("sh", "-ec", text)
		cmd.Dir = harness.RepositoryFile(g.t, ".")
		cmd.Env = append(harness.Environment(), "PATH="+bin, "HOME="+bin, "KUBECONFIG="+kubeconfig)
		return cmd
	})
}

func TestClusterAPIGuide(t *testing.T) {
	text, err := os.ReadFile(harness.RepositoryFile(t, "docs/cluster-api.md"))
	harness.Must(t, err)
	s := sceneIn(t, sharedRig(t).east, 1, "RollingUpdate")
	g := guide{s, examplePattern.FindAllStringSubmatch(string(text), -1)}
	g.follow("cluster-api.yaml")
	g.follow("managementCluster")
	g.follow("windowId=fresh")
	s.awaitWindow("fresh", "SUCCEEDED")
	outdated := s.requireSettled(1)[0]

	// Of two nodes, one has the new version already.
	g.follow("OnDelete")
	s.upgrade(newVersion, outdated)
	s.patch("machinedeployments", s.Name, object{"spec": object{"replicas": 2}})
	s.awaitSize(2)
	g.follow("scheduleId=upgrades")
	s.server.Patch("/v1/schedules/upgrades", object{"leadTime": "120h"})
	occurrence := s.server.AwaitFunc("/v1/schedules/upgrades", "a window", func(r harness.Response) bool {
		return r.Get("windows.#").Int() > 0
	}).Get("windows.0").String()
	id := strings.TrimPrefix(occurrence, "windows/")
	s.server.Post("/v1/windows/"+id+":startNow", object{})
	s.awaitWindow(id, "SUCCEEDED")
	taken := s.server.Get("/v1/windows/" + id + "/tasks").Strings("tasks.#.node")
	if len(taken) != 1 || taken[0] != outdated {
		t.Errorf("the occurrence took %q, want only %s", taken, outdated)
	}
	nodes := s.awaitSize(2)
	for _, name := range nodes {
		if version := s.Node(name).Status.NodeInfo.KubeletVersion; version != newVersion {
			t.Errorf("node %s has %s", name, version)
		}
	}
	s.book("idle", "surge", object{"skipCurrent": true})
	if total := s.awaitWindow("idle", "SUCCEEDED").Get("progress.total").Int(); total != 0 {
		t.Errorf("a window took %d nodes, and none was outdated", total)
	}

	s.liftHooksAtEnd()
	g.follow("holdDeletions")
	for _, lift := range []string{"drydock release", "annotate machines"} {
		s.awaitAnnotation(nodes[0], holdHook, true)
		s.server.Stop()
		g.follow(lift)
		if annotated(s.get("machines", nodes[0]), holdHook) {
			t.Errorf("the hook is still there after %s", lift)
		}
		s.server.Start()
	}
	if len(g.examples) > 0 {
		t.Errorf("these examples were not run: %q", g.examples)
	}
}
