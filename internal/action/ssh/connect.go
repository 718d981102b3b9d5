package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const (
	connectTimeout = 10 * time.Second
	// loginTimeout allows for an sshd that waits for DNS, or on a host that is busy.
	loginTimeout = 30 * time.Second
)

// fail names an obstacle. Its text holds nothing that differs from one try to the next.
func fail(reason maintenance.Reason, format string, args ...any) error {
	return &action.ObstacleError{Reason: reason, Err: fmt.Errorf(format, args...)}
}

func unreachable(host endpoint, cause string) error {
	return fail(maintenance.HostUnreachable, "cannot reach %s over SSH: %s; check that sshd runs there, "+
		"and the action's port, addressType and jumpHost", host, cause)
}

// resolve returns the addresses that may be dialled for a host. Names are looked up here even for a jump host,
// since what it made of one could not be checked.
func resolve(ctx context.Context, host endpoint) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host.host)
	if err != nil {
		return nil, unreachable(host, outbound.Cause(err))
	}
	for i, address := range addresses {
		if err := outbound.CheckAddress(address); err != nil {
			return nil, fail(maintenance.HostUnreachable,
				"%s is not dialled, since %w; correct the address, or choose another addressType", host, err)
		}
		addresses[i] = address.Unmap()
	}
	return addresses, nil
}

// dialer is the network, or a jump host.
type dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

func dial(ctx context.Context, through dialer, host endpoint) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	addresses, err := resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		checked := endpoint{host: address.String(), port: host.port}
		attempt, cancel := context.WithTimeout(ctx, connectTimeout/time.Duration(min(len(addresses), 4)))
		conn, err = through.DialContext(attempt, "tcp", checked.String())
		if cancel(); err == nil {
			return conn, nil
		}
	}
	if refusal, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return nil, unreachable(host, fmt.Sprintf("the jump host says %s (%.200q)", refusal.Reason, refusal.Message))
	}
	return nil, unreachable(host, outbound.Cause(err))
}

// handshake returns a client that is closed when ctx ends.
func handshake(ctx context.Context, through dialer, host endpoint, config *ssh.ClientConfig) (*ssh.Client, error) {
	conn, err := dial(ctx, through, host)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() }
	context.AfterFunc(ctx, hangUp)
	patience := time.AfterFunc(loginTimeout, hangUp)
	session, channels, requests, err := ssh.NewClientConn(conn, host.String(), config)
	inTime := patience.Stop() && ctx.Err() == nil
	if obstacle, named := errors.AsType[*action.ObstacleError](err); named {
		return nil, obstacle
	}
	if mismatch, failed := errors.AsType[*ssh.AlgorithmNegotiationError](err); failed {
		return nil, unreachable(host, "it offers no "+mismatch.What+" that Drydock accepts")
	}
	switch {
	case err == nil:
		return ssh.NewClient(session, channels, requests), nil
	case !inTime:
		return nil, unreachable(host, "no answer in time")
	case strings.Contains(err.Error(), "unable to authenticate"), strings.Contains(err.Error(), "authentication fail"):
		return nil, fail(maintenance.LoginRefused, "%s refused the login as %s; add the action's public key to that "+
			"user's authorized_keys, or correct its user, privateKey or certificate", host, host.user)
	default:
		return nil, unreachable(host, outbound.Cause(err))
	}
}

func (d *definition) login(ctx context.Context, through dialer, host endpoint) (*ssh.Client, error) {
	signers, err := d.signers()
	if err != nil {
		return nil, err
	}
	trusted := trustIn(entriesOf(d.KnownHosts), host)
	return handshake(ctx, through, host, &ssh.ClientConfig{
		User: host.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signers...)},
		HostKeyCallback: trusted.check, HostKeyAlgorithms: trusted.algorithms(),
	})
}

// route returns what the nodes are dialled through, until ctx ends.
func (d *definition) route(ctx context.Context) (dialer, error) {
	jump, err := d.jump()
	if jump == nil {
		return &net.Dialer{}, err
	}
	client, err := d.login(ctx, &net.Dialer{}, *jump)
	if err != nil {
		return nil, fmt.Errorf("at the jump host, %w", err)
	}
	return client, nil
}

// connect logs in to a node, and stays so until ctx ends.
func (d *definition) connect(ctx context.Context, host maintenance.Host) (*ssh.Client, endpoint, error) {
	target, addressErr := d.endpointOf(host)
	through, err := d.route(ctx)
	if err := cmp.Or(addressErr, err); err != nil {
		return nil, target, err
	}
	client, err := d.login(ctx, through, target)
	return client, target, err
}
