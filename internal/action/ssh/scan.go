package ssh

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const scansAtOnce = 64

// KeyState is how a host's key stands to an action's knownHosts.
type KeyState string

// The states, as the API names them.
const (
	KeyKnown   KeyState = "KNOWN"
	KeyNew     KeyState = "NEW"
	KeyChanged KeyState = "CHANGED"
	KeyFailed  KeyState = "FAILED"
)

// HostKey is what one host has shown. Nothing vouches for it unless it is known.
type HostKey struct {
	// Node is empty for the jump host.
	Node, Address string
	State         KeyState
	// Line is for knownHosts.
	Line, Fingerprint string
	// Error says why the State is KeyFailed.
	Error string
}

// ScanHostKeys asks each host for its key, by the way that the action would take, and logs in to none of them. While
// the jump host's key is not known, it returns that alone.
func ScanHostKeys(ctx context.Context, a *maintenance.Action, hosts []maintenance.Host) ([]HostKey, error) {
	d, err := stored(a)
	if err != nil || a.Kind != Kind.Name {
		return nil, maintenance.InvalidField("name", maintenance.NameOf(a), "is not an ssh action", "actions/os-patch")
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	entries := entriesOf(d.KnownHosts)
	if jump, _ := d.jump(); jump != nil {
		if key := scan(ctx, &net.Dialer{}, trustIn(entries, *jump)); key.State != KeyKnown {
			return []HostKey{key}, nil
		}
	}
	through, err := d.route(ctx)
	if err != nil {
		return []HostKey{{Address: d.JumpHost, State: KeyFailed, Error: err.Error()}}, nil
	}
	keys, scans := make([]HostKey, len(hosts)), map[endpoint]func() HostKey{}
	var group errgroup.Group
	group.SetLimit(scansAtOnce)
	for i, host := range hosts {
		target, err := d.endpointOf(host)
		if err != nil {
			keys[i] = HostKey{Node: host.Node, State: KeyFailed, Error: err.Error()}
			continue
		}
		if scans[target] == nil {
			scans[target] = sync.OnceValue(func() HostKey { return scan(ctx, through, trustIn(entries, target)) })
		}
		once := scans[target]
		group.Go(func() error {
			keys[i] = once()
			keys[i].Node = host.Node
			return nil
		})
	}
	return keys, group.Wait()
}

func scan(ctx context.Context, through dialer, trusted *trust) HostKey {
	ctx, hangUp := context.WithTimeout(ctx, connectTimeout)
	defer hangUp()
	shown, address := make(chan ssh.PublicKey, 1), trusted.host.String()
	_, err := handshake(ctx, through, trusted.host, &ssh.ClientConfig{
		HostKeyAlgorithms: trusted.algorithms(),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			shown <- key
			return errors.New("only the key was wanted")
		},
	})
	if len(shown) == 0 {
		return HostKey{Address: address, State: KeyFailed, Error: err.Error()}
	}
	key := <-shown
	found := HostKey{
		Address: address, State: KeyKnown,
		Line: knownhosts.Line([]string{address}, bare(key)), Fingerprint: ssh.FingerprintSHA256(bare(key)),
	}
	switch err := trusted.check(address, nil, key); {
	case errors.Is(err, errRevoked):
		found.State, found.Line, found.Error = KeyFailed, "", err.Error()
	case action.ReasonOf(err) == maintenance.HostKeyUnknown:
		found.State = KeyNew
	case err != nil:
		found.State = KeyChanged
	}
	return found
}

// WithoutHost returns knownHosts with no key for a name such as "[10.1.2.3]:2222". A line that also serves other hosts
// goes on doing so.
func WithoutHost(knownHosts, name string) string {
	lines := strings.Split(knownHosts, "\n")
	for _, e := range slices.Backward(entriesOf(knownHosts)) {
		switch at := e.line - 1; {
		case e.marker != "" || !e.matches(name):
		case strings.ContainsAny(e.names, ",*?"):
			lines[at] = strings.Replace(lines[at], e.names, e.names+",!"+name, 1)
		default:
			lines = slices.Delete(lines, at, at+1)
		}
	}
	return strings.Join(lines, "\n")
}
