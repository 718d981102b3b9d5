// Package gate reads the outside checks that work waits for, with one file for each kind. It also sets
// the silences of an Alertmanager that a gate names.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const (
	readTimeout = 10 * time.Second
	bodyLimit   = 8 << 20
)

// Client is safe for concurrent use.
type Client struct {
	installation string
	http         *outbound.Client
}

// NewClient returns a Client. installation tells this Drydock's silences from those of others.
func NewClient(installation string) *Client {
	return &Client{installation: installation, http: outbound.NewClient()}
}

// Call is one reading of a gate, on behalf of one window's work in one cluster.
type Call struct {
	Gate    *maintenance.Gate
	Window  *maintenance.Window
	Cluster string
}

// kind is one way of asking whether work may go on.
type kind struct {
	// field is the kind's name in the API.
	field   string
	handles func(*maintenance.Gate) bool
	check   func(*maintenance.Gate) error
	// read returns why the gate is closed, which is empty when it is open, or why it cannot be read.
	read func(context.Context, *outbound.Client, Call) (closed string, err error)
}

var kinds = []kind{prometheusGate, alertmanagerGate, webhookGate, serviceNowGate}

// Read reads a gate once, within ten seconds. A gate that cannot be read is closed. why is empty
// for an open gate; otherwise it has no secret, and changes only when the cause does.
func (c *Client) Read(ctx context.Context, call Call) (open bool, why string) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	k, err := kindOf(call.Gate)
	if err == nil {
		why, err = k.read(ctx, c.http, call)
	}
	if err != nil {
		why = "it cannot be read: " + err.Error()
	}
	return why == "", maintenance.Shorten(why, 2*maintenance.MessageLimit)
}

// Check refuses a gate that could never open, as far as can be told without reading it.
func Check(gate *maintenance.Gate) error {
	k, err := kindOf(gate)
	switch {
	case err != nil:
		return maintenance.BadField("gate",
			fmt.Errorf(`%w; for example {"prometheus": {"url": "http://prometheus:9090", "query": "min(up)"}}`, err))
	case gate.OpenFor < 0:
		return maintenance.InvalidField("openFor", gate.OpenFor.String(), "is negative", "300s")
	case gate.Interval < 0:
		return maintenance.InvalidField("interval", gate.Interval.String(), "is negative", "5s")
	}
	return cmp.Or(k.check(gate), maintenance.BadField(k.field+".headers", outbound.CheckHeaders(gate.Secrets.Headers)))
}

func kindOf(gate *maintenance.Gate) (kind, error) {
	if gate == nil {
		return kind{}, errors.New("the gate does not exist")
	}
	var fields []string
	var found []kind
	for _, k := range kinds {
		fields = append(fields, k.field)
		if k.handles(gate) {
			found = append(found, k)
		}
	}
	if len(found) != 1 {
		return kind{}, fmt.Errorf("exactly one of %s must be set", strings.Join(fields, ", "))
	}
	return found[0], nil
}

// getAPI keeps the path and query of base, which proxies and multi-tenant servers rely on.
func getAPI(
	ctx context.Context, client *outbound.Client, gate *maintenance.Gate, base, path string, query url.Values,
) (*outbound.Response, error) {
	target, err := url.Parse(base)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	if !strings.HasSuffix(target.Path, path) {
		target = target.JoinPath(path)
	}
	for name, values := range target.Query() {
		if !query.Has(name) {
			query[name] = values
		}
	}
	target.RawQuery = query.Encode()
	answer, err := client.Do(ctx, outbound.Request{
		URL: target.String(), Headers: gate.Secrets.Headers, BodyLimit: bodyLimit,
	})
	if err != nil {
		return nil, err
	}
	if answer.OK() && answer.Partial {
		return nil, fmt.Errorf("the answer from %s broke off or is over %d MiB", answer.Host, bodyLimit>>20)
	}
	return answer, nil
}

// firstFew sorts names, since servers list things in no fixed order.
func firstFew(names []string) string {
	slices.Sort(names)
	return maintenance.Some(slices.Compact(names))
}
