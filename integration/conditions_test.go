package integration_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// withOutput is a hook's answer with one output.
func withOutput(name string, value any) harness.Reply {
	return harness.Reply{Body: fmt.Sprintf(`{"outputs": {%q: "%v"}}`, name, value)}
}

func TestPatchOnlyWhatNeedsItAndRebootOnlyIfNeeded(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	s.server.Patch("/v1/actions/hook", object{"safeWithoutDrain": true})
	current, patched, rebooted, unreachable := s.Nodes[0], s.Nodes[1], s.Nodes[2], s.Nodes[3]
	s.hook.Respond(func(call harness.Call) harness.Reply {
		switch node := call.Get("node").String(); {
		case node == unreachable:
			return harness.Reply{Status: http.StatusConflict, Body: "no route to the host"}
		case call.Get("phase").String() == "CHECK":
			return withOutput("current", node == current)
		default:
			return withOutput("reboot_needed", node == rebooted)
		}
	})
	boots := map[string]string{}
	for _, node := range s.Nodes {
		boots[node] = s.Node(node).Status.NodeInfo.BootID
	}
	s.book("w", object{"maxFailures": 1, "steps": []object{
		{"phase": "CHECK", "action": "hook"},
		{"phase": "AFTER_ACTION", "action": "reboot", "when": "reboot_needed=true"},
	}})
	progress := s.awaitWindow("w", "FAILED").Get("progress.[succeeded,skipped,current,failed]").Raw
	if progress != "[2,1,1,1]" {
		t.Errorf("succeeded, skipped, current and failed are %s", progress)
	}
	history := s.observer.History()
	for _, node := range s.Nodes {
		cordoned := len(history.OnNode(node).Matching("Cordoned")) > 0
		restarted := s.Node(node).Status.NodeInfo.BootID != boots[node]
		if cordoned != (node == patched || node == rebooted) || restarted != (node == rebooted) {
			t.Errorf("%s: cordoned is %v, and restarted is %v", node, cordoned, restarted)
		}
	}
	for _, call := range s.hook.Calls() {
		if call.Get("phase").String() == "MAIN" && call.Get("outputs.current").String() != "false" {
			t.Errorf("the main action was not given the check's outputs: %s", call.Body)
		}
	}
	s.requireClean()

	u, prefix := userShellFor(t, s.server), "w/"+s.Cluster.Name+"."
	u.run(0, argv("task show "+prefix+current), "SKIPPED", "found the node current", "current=true")
	u.run(0, argv("task show "+prefix+patched), "step_left_out", `the output reboot_needed is "false"`)
	u.run(0, argv("task logs -f "+prefix+unreachable), "run 1: hook (check, step 1)", "no route to the host")
	u.run(0, argv("window export w"), "| Skipped as current | 1 |", rebooted+` | reboot\_needed=true |`)
}

func TestAQuietWaveLetsTheNextOneGo(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	f.roll(object{}, object{}, object{"nodeCondition": "RebootRequired"})
	if message := f.awaitWindow("w", "SUCCEEDED").Get("statusMessage").String(); !strings.Contains(message, "current") {
		t.Errorf("the window says %q", message)
	}
}

func TestOutputsAndLogsReachPeopleOnAnyReplica(t *testing.T) {
	t.Parallel()
	s := withSSH(newScene(t, 1))
	replica := s.server.Replica()
	s.define("fetch", `printf '\033[2J<b>fetched</b> \342\200\256ok\r'; `+untilGo+`; echo installed`, nil)
	s.hook.Script(harness.Reply{Body: "tidied"})
	s.book("w", object{"action": "fetch", "steps": []object{
		{"phase": "AFTER_ACTION", "action": "manual"},
		{"phase": "AFTER_VERIFY", "action": "hook", "when": "disk in (swapped,wiped)"},
	}})
	u, task, name := userShellFor(t, replica), s.task("w", s.Nodes[0]), "w/"+s.Cluster.Name+"."+s.Nodes[0]
	follow := u.start(argv("task logs --follow " + name))
	follow.await(`\u001b[2J<b>fetched</b> \u202eok`)
	b := newTab(t, replica.URL).signIn(replica.Options.AdminToken)
	b.open("/windows/w")
	b.sees("#tasks .log", "[2J<b>fetched</b>", "u202eok")
	s.host.Write("home/go", "")
	follow.await("ok\ninstalled\n")
	replica.Await(task, "run", "2")

	tooMany := object{}
	for i := range 17 {
		tooMany[fmt.Sprint("n", i)] = "1"
	}
	for want, outputs := range map[string]object{
		"lower-case": {"Disk": "x"}, "1025 bytes": {"disk": strings.Repeat("x", 1025)},
		"one line": {"disk": "a\nb"}, "17 outputs": tooMany,
	} {
		refusal := replica.Expect(http.StatusBadRequest, "POST", task+":complete", object{"run": 2, "outputs": outputs})
		if !strings.Contains(refusal.String(), want) {
			t.Errorf("%q is missing from %s", want, refusal)
		}
	}

	b.confirm(strings.TrimPrefix(task, "/v1/")+":complete", "outputs", "disk=swapped\nnote=<i>$(x)")
	if log := follow.wait(0, "run 3: hook", "tidied"); strings.Count(log, "fetched") != 1 {
		t.Errorf("the first run was not shown once:\n%s", log)
	}
	b.sees("#tasks", "disk=swapped", "note=<i>$(x)")
	b.click(byID(strings.TrimPrefix(task, "/v1/") + ":logs"))
	b.sees("#run-1", "<b>fetched</b>", "installed")

	s.book("cli", object{"action": "manual"})
	s.awaitTask("cli", s.Nodes[0], "MAINTAINING")
	u.run(0, argv("task complete cli/"+s.Cluster.Name+"."+s.Nodes[0]+" --outputs serial=A1"))
	replica.Await(s.task("cli", s.Nodes[0]), "outputs.serial", "A1")
}
