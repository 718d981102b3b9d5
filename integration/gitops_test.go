package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// repository is a folder of manifests.
type repository struct {
	t   *testing.T
	dir string
}

func (r repository) write(name, text string) string {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	harness.Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(r.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (r repository) remove(names ...string) {
	r.t.Helper()
	for _, name := range names {
		harness.Must(r.t, os.Remove(filepath.Join(r.dir, name)))
	}
}

func TestCLIDiffsAndExportsWhatApplyReads(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u, repo := userShellFor(t, s.server), repository{t, t.TempDir()}
	gate := "name: gates/quiet\nwebhook: {url: 'http://127.0.0.1:9/', headers: {Authorization: %}}\n"
	policy := "name: policies/nights\nclusterSelector: env=prod\ngates: [quiet]\nminInterval: "
	repo.write("gate.yaml", strings.Replace(gate, "%", "first-secret", 1))
	repo.write("teams/db/policy.yaml", policy+"21d")
	diff, apply := argv("diff -R -f", repo.dir), argv("apply -R -f", repo.dir)

	u.run(1, argv("diff -f", repo.dir), "teams is not read; add -R", "1 resource would change")
	shown := u.run(1, diff, "+name: gates/quiet", "+minInterval: 21d", "2 resources would change")
	u.run(3, argv("get gate quiet"))
	u.run(0, apply, "policies/nights created")
	if out := u.run(0, diff); out != "" {
		t.Errorf("nothing differs, and diff says:\n%s", out)
	}
	repo.write("gate.yaml", strings.Replace(gate, "%", "second-secret", 1))
	repo.write("teams/db/policy.yaml", policy+"90m")
	shown += u.run(1, diff, "-minInterval: 21d\n+minInterval: 1h30m\n", "A secret changes")
	repo.write("teams/db/policy.yaml", policy+"soon")
	u.run(2, diff, "policy.yaml:4")

	s.book("later", object{"startTime": "2097-01-09T00:00:00Z"})
	exported := u.run(0, argv("export"), "minInterval: 21d", "name: windows/later", "name: clusters/")
	for _, word := range []string{"-secret", "etag", "createTime", "state:"} {
		if strings.Contains(shown+exported, word) {
			t.Errorf("%s is shown:\n%s%s", word, shown, exported)
		}
	}
	u.typing(exported).run(0, argv("diff -f -"))
}

func TestCLIPrunesOnlyWhatItsSetAppliedAndNoRunningWork(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	u, repo := userShellFor(t, s.server), repository{t, t.TempDir()}
	// A rule for no cluster, since other tests share this one.
	policy := func(id string) string { return "name: policies/" + id + "\nclusterSelector: env=none\nmaxZones: 1\n" }
	for _, id := range []string{"stays", "goes", "moves", "remade"} {
		repo.write("rules/"+id+".yaml", policy(id))
	}
	work := "\nclusters: [" + s.Cluster.Name + "]\nnodes: ["
	repo.write("now.yaml", "name: windows/now"+work+s.Nodes[0]+"]")
	repo.write("later.yaml", "name: windows/later"+work+s.Nodes[1]+"]\nstartTime: 2097-01-09T00:00:00Z")
	prune := argv("apply -R --set prod --prune -f", repo.dir)
	u.run(2, argv("apply -R --prune -f", repo.dir), "--prune needs --set")
	u.run(0, prune, "windows/now created")
	s.awaitTask("now", s.Nodes[0], "MAINTAINING")

	u.typing(policy("foreign")).run(0, argv("apply -f -"))
	u.typing(policy("moves")).run(0, argv("apply --set other -f -"))
	u.run(0, argv("delete policy remade"))
	u.typing(policy("remade")).run(0, argv("apply -f -"))
	u.run(2, argv("apply --set prod --prune -f", repo.dir), "rules would not be read")
	u.run(2, append(prune[:len(prune)-1:len(prune)-1], t.TempDir(), "-f", repo.dir), "holds no manifests")
	repo.remove("rules/goes.yaml", "rules/moves.yaml", "rules/remade.yaml", "now.yaml", "later.yaml")

	repo.write("refused.yaml", "name: policies/refused\nclusters: [absent]")
	u.run(2, prune, "absent")
	repo.remove("refused.yaml")
	u.run(0, append(prune, "--dry-run"), "policies/goes pruned (dry run)")
	u.run(1, argv("diff -R --set prod -f", repo.dir), "-name: policies/goes", "2 resources would change")
	u.run(0, prune, "policies/goes pruned", "windows/later cancelled", "windows/now is not pruned yet")
	u.run(0, argv("diff -R --set prod -f", repo.dir))
	u.run(3, argv("get policy goes"))
	u.run(0, argv("get policies stays moves remade foreign"))
	s.awaitWindow("later", "CANCELLED")

	u.run(0, argv("task complete now/"+s.Cluster.Name+"."+s.Nodes[0]))
	s.awaitWindow("now", "SUCCEEDED")
	u.run(0, prune)
	s.awaitWindow("now", "SUCCEEDED")
	members := s.server.Get("/v1/sets/prod").Strings("members.#.name")
	if strings.Join(members, " ") != "policies/stays" {
		t.Errorf("the set has %v", members)
	}
}

const christmas = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:%s\nSUMMARY:Christmas\nDTSTART:20971224\nDTEND:%s\n" +
	"END:VEVENT\nEND:VCALENDAR\n"

func TestCLIImportPrunesOnlyImportedExclusions(t *testing.T) {
	t.Parallel()
	u := userShellFor(t, newScene(t, 1).server)
	u.typing("name: policies/nights\nclusterSelector: env=none\nmaxZones: 1").run(0, argv("apply --set prod -f -"))
	u.typing(fmt.Sprintf(christmas, "a", "20971225")).
		run(0, argv("exclusion import - --cluster-selector env=none --time-zone UTC --set prod --prune"), "created")
	u.run(0, argv("get policy nights"))
}

func TestCLIImportOfAnotherCalendarShortensNoFreeze(t *testing.T) {
	t.Parallel()
	u := userShellFor(t, newScene(t, 1).server)
	load := argv("exclusion import - --cluster-selector env=none --time-zone UTC")
	u.typing(fmt.Sprintf(christmas, "company", "20971228")).run(0, load)
	u.typing(fmt.Sprintf(christmas, "public", "20971225")).run(0, load)
	u.run(0, argv("get exclusions -o json"), "2097-12-28T00:00:00Z")
}
