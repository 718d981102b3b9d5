package manual_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
	"github.com/drydock-k8s/drydock/internal/sandbox/sshtest"
)

// startClusters starts the two clusters that the manual speaks of.
func startClusters(t *testing.T) []*harness.Cluster {
	t.Helper()
	clusters := []*harness.Cluster{harness.SharedCluster(t, "east"), harness.SharedCluster(t, "west")}
	for _, cluster := range clusters {
		for _, name := range []string{"node-01", "node-02", "node-03"} {
			err := cluster.Kubelets.Register(t.Context(),
				kubelet.Node{Name: name, Zone: "a", Labels: map[string]string{"pool": "work"}})
			// With -count, the clusters outlive one run of the test.
			if !apierrors.IsAlreadyExists(err) {
				harness.Must(t, err)
			}
		}
	}
	return clusters
}

// reader is someone who follows one page from top to bottom, in a home directory of their own.
type reader struct {
	t    *testing.T
	home string
	env  []string
	// address is that of the page's Drydock, and api is nil if the page starts that itself.
	address string
	api     *harness.Client
	// outside stands in for every other host that an example names.
	outside *harness.Receiver
	// sshPort is that of the nodes' sshd, if the page installs a recipe.
	sshPort int
	// signIn is the line by which an earlier example has given the reader's terminal a token.
	signIn string
}

func newReader(t *testing.T, p page, clusters []*harness.Cluster) *reader {
	t.Helper()
	r := &reader{t: t, home: t.TempDir(), outside: harness.NewReceiver(t)}
	kubeconfig, err := os.ReadFile(harness.Kubeconfig(t, clusters[0].Admin(), clusters[1].Admin()))
	harness.Must(t, err)
	r.write(".kube/config", string(kubeconfig))
	// No recipe can run with these.
	key, hosts := harness.SSHFiles(t)
	r.write(".ssh/drydock", key)
	r.write(".ssh/known_hosts", hosts)
	if slices.ContainsFunc(p.examples, func(e example) bool { return recipePattern.MatchString(e.text) }) {
		r.sshPort = startHost(t, clusters)
	}
	harness.Must(t, os.Symlink(harness.RepositoryFile(t, "deployments"), filepath.Join(r.home, "deployments")))

	postgres, err := programs.Path(t.Context(), "postgres")
	harness.Must(t, err)
	postgres, err = filepath.EvalSymlinks(postgres)
	harness.Must(t, err)
	bin := t.TempDir()
	harness.Must(t, errors.Join(os.Symlink(harness.Binary(t), filepath.Join(bin, "drydock")),
		os.Symlink(clusters[0].KubectlPath, filepath.Join(bin, "kubectl"))))
	r.env = append(harness.Environment(), "HOME="+r.home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=",
		"PATH="+strings.Join([]string{bin, filepath.Dir(postgres), os.Getenv("PATH")}, string(os.PathListSeparator)))

	// This runs once the page's server has stopped, and leaves the nodes free for the next page.
	t.Cleanup(func() {
		if _, err := r.shell(`drydock release --kubeconfig ~/.kube/config --yes`); err != nil {
			t.Error(err)
		}
	})
	if first := slices.IndexFunc(p.examples, example.runs); !p.examples[first].has("serves") {
		server := harness.StartServer(t, harness.ServerOptions{})
		r.api, r.address = server.Client, server.URL
		r.env = append(r.env, "DRYDOCK_SERVER="+server.URL, "DRYDOCK_TOKEN="+server.Token,
			"DRYDOCK_DATABASE_URL="+server.Options.DatabaseURL, "DRYDOCK_ENCRYPTION_KEY="+server.Options.EncryptionKey)
		r.write("token.txt", server.Token+"\n")
		r.provide(p, clusters)
	}
	return r
}

// startHost gives the nodes the address of an sshd until the page ends. It has no account that the manual names.
func startHost(t *testing.T, clusters []*harness.Cluster) (port int) {
	t.Helper()
	setAddress := func(address string) {
		patch := []byte(`{"status": {"addresses": [{"type": "InternalIP", ` + address + `}]}}`)
		for _, cluster := range clusters {
			nodes := cluster.Client.CoreV1().Nodes()
			all, err := nodes.List(context.Background(), metav1.ListOptions{})
			harness.Must(t, err)
			for _, node := range all.Items {
				_, err := nodes.PatchStatus(context.Background(), node.Name, patch)
				harness.Must(t, err)
			}
		}
	}
	t.Cleanup(func() { setAddress(`"$patch": "delete"`) })
	setAddress(`"address": "127.0.0.1"`)
	return sshtest.Start(t).Port
}

// provide creates what pages take for granted, except what this one shows how to create.
func (r *reader) provide(p page, clusters []*harness.Cluster) {
	create := func(kind, id string, body harness.Object) {
		shown := regexp.MustCompile(fmt.Sprintf(`(%sId=|%[1]s (create|add) |name: (%[1]ss/)?)%s\s`, kind, id))
		if !slices.ContainsFunc(p.examples, func(e example) bool { return shown.MatchString(e.text) }) {
			r.api.Post(fmt.Sprintf("/v1/%ss?%[1]sId=%s", kind, id), body)
		}
	}
	for i, env := range []string{"prod", "staging"} {
		kubeconfig, err := os.ReadFile(clusters[i].KubeconfigPath())
		harness.Must(r.t, err)
		create("cluster", clusters[i].Name, harness.Object{
			"kubeconfig": string(kubeconfig), "labels": harness.Object{"env": env, "team": "shop", "region": "eu"},
		})
	}
	for _, id := range []string{
		"patch", "unpatch", "ceph", "migrate", "add-node", "remove-node", "upgrade-node", "upgrade-control-plane",
	} {
		create("action", id, harness.Object{
			"webhook": harness.Object{"url": r.outside.URL + "/" + id}, "safeWithoutDrain": id == "ceph",
		})
	}
	create("gate", "errors", harness.Object{"webhook": harness.Object{"url": r.outside.URL}})
	create("gate", "alerts", harness.Object{"alertmanager": harness.Object{"url": r.outside.URL}})
}

var (
	hostPattern   = regexp.MustCompile(`https?://[\w.:-]+`)
	recipePattern = regexp.MustCompile(`drydock recipe install [\w-]+`)
	signInPattern = regexp.MustCompile(`(?m)^export DRYDOCK_TOKEN=.*\n`)
	yearPattern   = regexp.MustCompile(`\b2027-`)
)

// localise makes the only changes to an example: its hosts become the test's own, its dates stay in
// the future, and its watches end.
func (r *reader) localise(text string) string {
	text = hostPattern.ReplaceAllStringFunc(text, func(host string) string {
		if host == "https://drydock.example" {
			return r.address
		}
		return r.outside.URL
	})
	text = recipePattern.ReplaceAllString(text, "$0 --port "+strconv.Itoa(r.sshPort))
	text = yearPattern.ReplaceAllString(text, strconv.Itoa(time.Now().Year()+2)+"-")
	return strings.ReplaceAll(text, " --watch", "")
}

func (r *reader) write(name, text string) {
	path := filepath.Join(r.home, name)
	harness.Must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.home, r.env
	return cmd
}

// shell answers one question with yes.
func (r *reader) shell(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	cmd := r.command(ctx, r.signIn+script)
	r.signIn += signInPattern.FindString(script)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader("y\n"), harness.Patience
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w:\n%s", err, out)
	}
	return string(out), nil
}

// serve runs a drydock serve command on a free port and an empty database, until the page ends.
func (r *reader) serve(script string) error {
	port, err := process.FreePort()
	if err != nil {
		return err
	}
	r.address = "http://" + process.Loopback(port)
	r.env = append(r.env, "DRYDOCK_LISTEN="+process.Loopback(port),
		"DRYDOCK_SERVER="+r.address, "DRYDOCK_DATABASE_URL="+pgtest.URL(r.t))
	server, err := process.Start(r.command(context.Background(), "exec >serve.log 2>&1 "+script), syscall.SIGKILL)
	if err != nil {
		return err
	}
	r.t.Cleanup(server.Kill)
	ctx, cancel := context.WithTimeout(r.t.Context(), harness.Patience)
	defer cancel()
	err = server.Await(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.address+"/readyz", nil)
		if err != nil {
			return err
		}
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if err := answer.Body.Close(); err != nil || answer.StatusCode == http.StatusOK {
			return err
		}
		return errors.New(answer.Status)
	})
	if err != nil {
		return fmt.Errorf("%w:\n%s", err, process.LogTail(filepath.Join(r.home, "serve.log"), 20))
	}
	return nil
}
