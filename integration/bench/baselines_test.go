package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// baselineKubeconfig signs in as a service account, as Drydock does, so the API server queues and counts them alike.
func baselineKubeconfig(tb testing.TB, f *fleet) string {
	tb.Helper()
	ctx, meta := tb.Context(), metav1.ObjectMeta{Name: "baseline"}
	accounts := f.Client.CoreV1().ServiceAccounts(namespace)
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{})
	harness.Must(tb, err)
	_, err = f.Client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: meta.Name, Namespace: namespace}},
	}, metav1.CreateOptions{})
	harness.Must(tb, err)
	token, err := accounts.CreateToken(ctx, meta.Name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	harness.Must(tb, err)
	return harness.Kubeconfig(tb, f.Context(token.Status.Token))
}

// rollWithLibrary runs tools/tuneddrain. The clock starts once that has reached the cluster.
func rollWithLibrary(tb testing.TB, f *fleet, p profile, kubeconfig string) *record {
	program := filepath.Join(tb.TempDir(), "tuneddrain")
	build := exec.CommandContext(tb.Context(), "go", "build", "-ldflags=-w", "-o", program, ".")
	build.Dir = harness.RepositoryFile(tb, "tools/tuneddrain")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("build tuneddrain: %v\n%s", err, out)
	}

	ctx, cancel := context.WithTimeout(tb.Context(), rollTimeout)
	defer cancel()
	r := watchRoll(tb, f)
	var complaints strings.Builder
	roller := exec.CommandContext(ctx, program,
		"-kubeconfig", kubeconfig, "-hook", r.hook(tb, p).URL, "-workers", strconv.Itoa(fleetSlots))
	roller.Stderr = &complaints
	input, err := roller.StdinPipe()
	harness.Must(tb, err)
	output, err := roller.StdoutPipe()
	harness.Must(tb, err)
	harness.Must(tb, roller.Start())
	if bufio.NewScanner(output).Scan() {
		r.began = time.Now()
		_, err = io.WriteString(input, strings.Join(f.nodes, "\n"))
		harness.Must(tb, err)
	}
	harness.Must(tb, input.Close())
	if err := roller.Wait(); err != nil {
		tb.Fatalf("tuneddrain: %v\n%s", err, &complaints)
	}
	return r.finish(tb)
}

func rollWithKubectl(tb testing.TB, f *fleet, p profile, kubeconfig string) *record {
	ctx, cancel := context.WithTimeout(tb.Context(), rollTimeout)
	defer cancel()
	r := watchRoll(tb, f)
	r.began = time.Now()
	harness.Must(tb, withWorkers(fleetSlots, len(f.nodes), func(i int) error {
		err := kubectl(ctx, f.Cluster, "--kubeconfig", kubeconfig, "drain", "--ignore-daemonsets", f.nodes[i])
		if err != nil {
			return err
		}
		drained := time.Now()
		revision, err := f.Revision(ctx)
		if err != nil {
			return err
		}
		r.maintain(f.nodes[i], revision, drained, p.work)
		return kubectl(ctx, f.Cluster, "--kubeconfig", kubeconfig, "uncordon", f.nodes[i])
	}))
	return r.finish(tb)
}

func kubectl(ctx context.Context, cluster *harness.Cluster, args ...string) error {
	if out, err := cluster.Kubectl(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %v: %w\n%s", args, err, out)
	}
	return nil
}
