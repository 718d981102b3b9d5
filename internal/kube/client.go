// Package kube reads and writes a cluster: watch caches, guarded writes to nodes, and
// evictions. It decides nothing.
package kube

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	dialTimeout   = 10 * time.Second
	dialKeepAlive = 15 * time.Second
)

// Client talks to one cluster.
type Client struct {
	clientset kubernetes.Interface
	http      *http.Client
	host      string
	guard     atomic.Pointer[func() error]
}

// Connect prepares a client for the kubeconfig's current context. It makes no request.
func Connect(kubeconfig string, limits Limits) (*Client, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	c := &Client{host: config.Host}
	config.UserAgent = "drydock"
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.WarningHandler = rest.NoWarnings{}
	config.RateLimiter = newLimiter(cmp.Or(limits.QPS, DefaultQPS), cmp.Or(limits.Burst, DefaultBurst))
	// A dialer of its own keeps the client out of client-go's shared transports, so that a new client
	// means a new connection, which is what proves a new credential.
	config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: dialKeepAlive}).DialContext
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &guarded{next: next, client: c} })
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	if c.clientset, err = kubernetes.NewForConfigAndClient(config, c.http); err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	return c, nil
}

// Clientset gives direct access, under the same rate limit and guard.
func (c *Client) Clientset() kubernetes.Interface { return c.clientset }

// Guard makes every write ask for permission at the last moment before it is sent. A cancelled
// context is not enough: a process that wakes from a freeze may write before its timers fire.
func (c *Client) Guard(mayWrite func() error) { c.guard.Store(&mayWrite) }

// Close drops the client's idle connections.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

type guarded struct {
	next   http.RoundTripper
	client *Client
}

func (g *guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if mayWrite := g.client.guard.Load(); mayWrite != nil && request.Method != http.MethodGet {
		if err := (*mayWrite)(); err != nil {
			return nil, err
		}
	}
	return g.next.RoundTrip(request)
}

// WrappedRoundTripper lets Close reach the transport.
func (g *guarded) WrappedRoundTripper() http.RoundTripper { return g.next }

// FieldManager is the name under which an installation writes.
func FieldManager(installation string) string { return "drydock-" + installation }
