// Package clusterapi is the provider for nodes that belong to Cluster API's MachineDeployments.
//
// It remembers nothing. All that it has done to a MachineDeployment is in a record on that object, written in the same
// patch as the change. Each step is at most one write, guarded by the version that it was decided on, so any step may
// be repeated, or be taken by another process.
package clusterapi

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// pollInterval is how long one reading serves all of a cluster's runs.
	pollInterval = 500 * time.Millisecond
	// readingRest keeps the time spent on reading a large cluster to a fifth.
	readingRest = 4
	stepTimeout = 30 * time.Second
)

// Owner is one installation's entry for one cluster.
type Owner struct {
	Installation string `json:"installation"`
	Cluster      string `json:"cluster"`
}

// Provider implements provider.Provider for one cluster. It is safe for concurrent use.
type Provider struct {
	Owner Owner
	// Connect returns a client of the management cluster.
	Connect func(context.Context) (dynamic.Interface, error)
	// Nodes returns the cluster's own nodes by name, or nil while they cannot be seen.
	Nodes func() map[string]*inventory.Node
	// Cluster returns what ClusterOf gave when the provider was set, or "". From then on the nodes have no say, since
	// whoever controls them could otherwise name another team's Machines.
	Cluster func() string

	mu      sync.Mutex
	home    home
	latest  *view
	expires time.Time
}

// errWrote ends a step that has changed something, and so has outdated its view.
var errWrote = errors.New("changed")

// waitError ends a step that has to wait for Cluster API or for a person.
type waitError string

func (e waitError) Error() string { return string(e) }

// refusalError ends a run, which has changed nothing.
type refusalError string

func (e refusalError) Error() string { return string(e) }

// settle takes steps, each on a view that is later than the last write, until one changes nothing.
func (p *Provider) settle(ctx context.Context, step func(context.Context, *view) error) error {
	for ctx.Err() == nil {
		if err := p.take(ctx, step); !errors.Is(err, errWrote) && !apierrors.IsConflict(err) {
			return err
		}
	}
	return ctx.Err()
}

func (p *Provider) take(ctx context.Context, step func(context.Context, *view) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if began := time.Now(); began.After(p.expires) {
		v, err := p.read(ctx)
		if err != nil {
			return err
		}
		p.latest, p.expires = v, time.Now().Add(max(pollInterval, readingRest*time.Since(began)))
	}
	err := step(ctx, p.latest)
	if p.latest.written {
		p.expires = time.Time{}
	}
	return err
}

func (p *Provider) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expires = time.Time{}
}

func (p *Provider) read(ctx context.Context) (*view, error) {
	management, err := p.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c, nodes := &client{api: management}, p.Nodes()
	if namespace, name, known := strings.Cut(p.Cluster(), "/"); known {
		p.home = home{namespace, name}
	} else if found := homeOf(nodes); found != (home{}) {
		p.home = found
	} else if p.home == (home{}) {
		if p.home, err = c.homeOnRecord(ctx, p.Owner); err != nil {
			return nil, err
		}
	}
	return c.read(ctx, p.home, nodes)
}

// run settles again and again until the step has a result, and says meanwhile what it waits for.
func (p *Provider) run(
	ctx context.Context, report func(action.Report), step func(context.Context, *view, *maintenance.Result) error,
) {
	for {
		var result maintenance.Result
		err := p.settle(ctx, func(ctx context.Context, v *view) error { return step(ctx, v, &result) })
		if refusal, refused := errors.AsType[refusalError](err); refused {
			result.Error, err = string(refusal), nil
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			report(action.Report{Result: &result})
			return
		}
		report(action.Report{Waiting: Describe(err)})
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

// Describe puts one of this package's errors into words that stay the same while its cause does.
func Describe(err error) string {
	if errors.As(err, new(waitError)) || errors.As(err, new(refusalError)) {
		return maintenance.Shorten(err.Error(), maintenance.MessageLimit)
	}
	return "A request to the management cluster failed: " + kube.Describe(err)
}
