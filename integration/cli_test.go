package integration_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestCLITakesAWindowFromANewClusterToItsEnd(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 1)
	s := sceneOn(t, pool, harness.ServerOptions{})
	u, node := userShellFor(t, s.server), pool.Nodes[0]

	u.run(0, argv("cluster add east --label env=prod --kubeconfig", pool.Cluster.KubeconfigPath()),
		"clusters/east created")
	u.run(3, argv("window follow w"), "windows/w")
	u.run(0, argv("window plan --cluster east --node "+node), "Cluster east: 1 node", node)
	u.run(0, argv("window create w --cluster east --node "+node,
		"--start", "2097-01-09 09:00", "--title", "\x1b[2Jred"), "windows/w created")
	if start := s.server.Get("/v1/windows/w").Get("startTime").String(); start != "2097-01-09T00:00:00Z" {
		t.Errorf("09:00 in Tokyo was booked as %s", start)
	}
	shown := u.run(0, argv("window show w"), "PLANNED", "2097-01-09 09:00:00 JST", "east."+node, "window.created")
	if strings.Contains(shown, "\x1b") {
		t.Errorf("a title's escape reached the terminal: %q", shown)
	}
	u.run(0, argv("__complete task complete w", ""), "east."+node)

	watch, follow := u.start(argv("get windows --watch")), u.start(argv("window follow w"))
	watch.await("PLANNED")
	follow.await("created")
	s.server.Restart()
	u.run(0, argv("window start-now w"))
	follow.await("ManualAction")
	u.run(0, argv("task complete w/east."+node))
	log := follow.wait(0, "draining", "verifying", "windows/w is SUCCEEDED: 1 of 1 task")
	if strings.Count(log, " created ") != 1 {
		t.Errorf("the restart repeated an event:\n%s", log)
	}
	watch.await("SUCCEEDED")
	harness.Must(t, watch.cmd.Process.Signal(os.Interrupt))
	watch.wait(130)
	u.run(5, argv("window pause w"), "SUCCEEDED")
	s.requireClean()
}

func TestCLIDrainAsksAndLeavesTheNodesForAPerson(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	s.Deploy(s.WorkloadOn(s.Nodes[0], "web", 1).Deployment())
	u, drain := userShellFor(t, s.server), "drain east "+s.Nodes[0]+" "+s.Nodes[1]

	u.typing("n\n").run(1, argv(drain), "1 pod to move", "stays cordoned until", "nothing was changed")
	u.run(1, argv(drain), "--yes")
	u.run(2, argv(drain+" --yes --change-type live_change"), "drains no node")
	u.run(2, argv("window create w --cluster east --all-nodes --start="), "--start-time is empty")
	u.run(2, argv("window update w --start="), "--start-time is empty")
	u.run(2, argv("token create t --role admin --cluster-selector="), "--cluster-selector is empty")
	u.run(2, argv("window export w -o json"), "-o")
	u.run(2, argv("release"), "--kubeconfig")
	u.run(2, argv("serve --log-level loud"), "loud")
	u.run(0, argv("slots --cluster east --duration 1h --time-zone Asia/Tokyo --request-timeout 0"), "JST")
	// The shell is in Tokyo, so only another zone shows that the flag counts.
	u.run(0, argv("slots --cluster east --duration 1h --time-zone Asia/Kolkata"), "IST")
	if booked := s.server.Get("/v1/windows").Get("windows.#").Int(); booked != 0 {
		t.Fatalf("%d windows were booked without a yes", booked)
	}
	u.typing("y\r\n").run(0, argv(drain+" --window d"),
		"drydock task complete d/east."+s.Nodes[0], "drydock task complete d/east."+s.Nodes[1])
	for _, name := range s.only(0, 1) {
		if node := s.Node(name); !node.Spec.Unschedulable || harness.Conditions(node)["Drained"] != "True" {
			t.Errorf("drain ended before %s was cordoned and drained", name)
		}
	}
	u.run(0, argv("task complete d east."+s.Nodes[0]))
	u.run(0, argv("task complete d east."+s.Nodes[1]+" --error broken"))
	u.run(7, argv("window follow d"), "FAILED", "still holds 1 node")
	u.run(0, argv("task release d east."+s.Nodes[1]))
	harness.Eventually(t, func() error { return leftovers(s.Node(s.Nodes[1])) })
}

func TestCLIApplyIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u := userShellFor(t, s.server)
	file := "name: windows/w\nclusters: [east]\nnodes: [" + s.Nodes[0] + "]\naction: patch\n---\n" +
		"name: clusters/east\nlabels: {env: prod}\n---\n" +
		"name: policies/nights\nclusters: [east]\nhours:\n- {cron: 0 22 * * *, timeZone: UTC, duration: 6h}\n---\n" +
		"name: actions/patch\ndescription: first\nwebhook:\n  url: " + s.hook.URL + "\n  headers: {X-Key: one}\n"
	s.server.Patch("/v1/clusters/east", object{"paused": true})

	u.typing(file).run(0, argv("apply -f - --dry-run"), "actions/patch created (dry run)",
		"clusters/east configured (dry run)", "needs actions/patch")
	u.typing(file+"timeout: soon\n").run(2, argv("apply -f -"), "stdin:19: timeout")
	s.server.Expect(http.StatusNotFound, http.MethodGet, "/v1/policies/nights", nil)

	u.typing(file).run(0, argv("apply -f -"), "actions/patch created", "whsec_", "windows/w created")
	again := u.typing(file).run(0, argv("apply -f -"))
	if strings.Count(again, " unchanged\n") != 4 || strings.Contains(again, "whsec_") {
		t.Errorf("a repeat changed something:\n%s", again)
	}
	if !s.server.Get("/v1/clusters/east").Get("paused").Bool() {
		t.Error("apply ended a pause that the file does not mention")
	}
	exported := u.run(0, argv("get actions -o yaml"))
	u.typing(exported).run(0, argv("apply -f -"), "actions/patch unchanged")
	u.typing(strings.Replace(file, "X-Key: one", "X-Key: two", 1)).run(0,
		argv("apply -f -"), "actions/patch configured")
	u.typing(strings.Replace(file, "headers: {X-Key: one}", "", 1)).run(0,
		argv("apply -f -"), "actions/patch unchanged")
	u.typing(strings.Replace(file, "X-Key: one", "", 1)).run(0, argv("apply -f -"), "actions/patch configured")
	u.typing("name: channels/rapid\nnext: stable\n---\nname: channels/stable\n").run(0,
		argv("apply -f -"), "channels/rapid created")
	u.typing("name: actions/bad\n\nwebhook:\n  url: nowhere").run(2, argv("apply -f -"),
		"stdin:4: actions/bad: webhook.url")

	u.typing(u.run(0, argv("get actions,policies -o json"))).run(0,
		argv("apply -f -"), "actions/patch unchanged", "policies/nights unchanged")
	u.run(0, argv("get clusters -o name -l env=prod"), "clusters/east")
	u.run(0, argv("get clusters -l env!=prod"), "No clusters found")
	u.run(0, argv("events --limit 1 --filter subject=\"actions/patch\""), "action.updated")
	u.run(0, argv("__complete get actions/"), "actions/patch\n")
	u.run(0, argv("__complete task complete w/"), "w/east."+s.Nodes[0]+"\n")
	u.run(2, argv("drain east"), "expected drydock drain CLUSTER NODE...")

	u.run(2, argv("delete policies"), "say which policy")
	u.run(0, argv("delete policy nights missing --ignore-not-found"), "policies/nights deleted")
	u.run(2, argv("window cancle w"), "did you mean cancel?")
}

func TestCLISavesAContextAndChecksTheCertificate(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	pair := filepath.Join(t.TempDir(), "pair.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})
	harness.Must(t, os.WriteFile(pair,
		append(certificate, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	server := harness.StartServer(t, harness.ServerOptions{
		Args: []string{"--tls-cert", pair, "--tls-key", pair},
		TLS:  issuer.Client().Transport.(*http.Transport).TLSClientConfig,
	})
	u := newUserShell(t)

	u.typing("\ufeff"+server.Token+"\r\n").run(0, argv("context set prod --token-stdin --server "+server.URL))
	if info, err := os.Stat(u.config); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file with the token is %v, %v; want mode 0600", info, err)
	}
	u.run(6, argv("get gates"), "certificate")
	u.run(0, argv("context set prod --ca-file", pair))
	u.run(0, argv("--context prod get gates -o json"), `"items": []`)
	u.run(0, argv("whoami"), "admin", "ADMIN")
	u.run(4, argv("get gates --token wrong"), "refused the token")
}
