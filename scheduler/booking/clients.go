package booking

import (
	"sync"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// clients spares each booking a TLS handshake and a cloud login.
type clients struct {
	limits kube.Limits

	mu        sync.Mutex
	byCluster map[string]cachedClient
}

type cachedClient struct {
	kubeconfig string
	client     *kube.Client
}

func (c *clients) get(cluster *maintenance.Cluster) (*kube.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, known := c.byCluster[cluster.ID]
	if known && cached.kubeconfig == cluster.Kubeconfig {
		return cached.client, nil
	}
	client, err := kube.Connect(cluster.Kubeconfig, c.limits)
	if err != nil {
		return nil, err
	}
	if known {
		cached.client.Close()
	}
	c.byCluster[cluster.ID] = cachedClient{cluster.Kubeconfig, client}
	return client, nil
}

// keep drops the clients of all other clusters.
func (c *clients) keep(clusters map[string]*maintenance.Cluster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, cached := range c.byCluster {
		if clusters[id] == nil {
			cached.client.Close()
			delete(c.byCluster, id)
		}
	}
}
