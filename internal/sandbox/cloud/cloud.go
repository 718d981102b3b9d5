// Package cloud is a stand-in for a cloud provider: a provision and a retire webhook that add and
// remove simulated nodes.
package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cloud serves POST /provision and POST /retire for some clusters.
type Cloud struct {
	clusters []*sandbox.Cluster

	mutex sync.Mutex
	// made has the node for each order's token, which is what makes a repeated order harmless.
	made map[string]string
	// labels remembers retired nodes, whose successors may be ordered after they have gone.
	labels  map[string]map[string]string
	refusal string
}

// New returns a cloud with no quota.
func New(clusters ...*sandbox.Cluster) *Cloud {
	return &Cloud{clusters: clusters, made: map[string]string{}, labels: map[string]map[string]string{}}
}

// Refuse makes every new order fail with these words, until it is called with none.
func (c *Cloud) Refuse(words string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.refusal = words
}

// Made lists the nodes that have been provisioned, retired since or not.
func (c *Cloud) Made() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Sorted(maps.Values(c.made))
}

type call struct {
	Cluster    string            `json:"cluster"`
	Node       string            `json:"node"`
	Parameters map[string]string `json:"parameters"`
	Successor  struct {
		Token  string            `json:"token"`
		Zone   string            `json:"zone"`
		Labels map[string]string `json:"labels"`
	} `json:"successor"`
}

type quotaError string

func (e quotaError) Error() string { return string(e) }

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body call
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	at := slices.IndexFunc(c.clusters, func(cluster *sandbox.Cluster) bool { return cluster.Name == body.Cluster })
	serve := map[string]func(context.Context, *sandbox.Cluster, *call) error{
		"/provision": c.provision, "/retire": c.retire,
	}[r.URL.Path]
	if at < 0 || serve == nil {
		http.NotFound(w, r)
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// An order that has been taken is carried out, even if the caller dies meanwhile.
	err := serve(context.WithoutCancel(r.Context()), c.clusters[at], &body)
	if quota := quotaError(""); errors.As(err, &quota) {
		http.Error(w, err.Error(), http.StatusForbidden)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// provision makes a node like the old one. The parameter "version" sets its kubelet's.
func (c *Cloud) provision(ctx context.Context, cluster *sandbox.Cluster, order *call) error {
	if c.made[order.Successor.Token] != "" {
		return nil
	}
	if c.refusal != "" {
		return quotaError(c.refusal)
	}
	if err := c.remember(ctx, cluster, order.Node); err != nil {
		return err
	}
	labels := map[string]string{}
	maps.Copy(labels, c.labels[order.Node])
	maps.Copy(labels, order.Successor.Labels)
	delete(labels, corev1.LabelHostname)
	node := kubelet.Node{
		Name: fmt.Sprintf("%s-new-%.5s", cluster.Name, order.Successor.Token),
		Zone: order.Successor.Zone, Labels: labels,
		Versions: kubelet.Versions{Kubelet: order.Parameters["version"]},
	}
	if err := cluster.Kubelets.Register(ctx, node); err != nil {
		return err
	}
	c.made[order.Successor.Token] = node.Name
	return nil
}

func (c *Cloud) retire(ctx context.Context, cluster *sandbox.Cluster, order *call) error {
	if _, err := cluster.Client.CoreV1().Nodes().Get(ctx, order.Node, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil
	}
	if err := c.remember(ctx, cluster, order.Node); err != nil {
		return err
	}
	return cluster.Kubelets.Delete(ctx, order.Node)
}

func (c *Cloud) remember(ctx context.Context, cluster *sandbox.Cluster, name string) error {
	node, err := cluster.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		c.labels[name] = node.Labels
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("read node %s: %w", name, err)
	}
	return nil
}
