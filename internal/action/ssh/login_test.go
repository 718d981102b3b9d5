package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	"github.com/drydock-k8s/drydock/internal/sandbox/sshtest"
)

// wantLogin probes the server, and wants no obstacle if reason is empty.
func wantLogin(t *testing.T, s *sshtest.Server, changes fields, reason maintenance.Reason, text string) {
	t.Helper()
	err := probe(t.Context(), actionOf(t, s, "touch ran", changes), local)
	if action.ReasonOf(err) != reason || (err == nil) != (reason == "") || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("want %q with %q, got %q: %v", reason, text, action.ReasonOf(err), err)
	}
	if files, _ := os.ReadDir(s.Home); len(files) > 0 {
		t.Errorf("a probe has left %v", files)
	}
}

func TestHostKeysAreCheckedAsOpenSSHWritesThem(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	key, other, known := s.Read("host-ed25519.pub"), s.Read("user.pub"), s.KnownHost("ed25519")
	name := fmt.Sprintf("[127.0.0.1]:%d ", s.Port)
	s.Write("hashed", known+"elsewhere "+other)
	s.Keygen("-H", "-f", "hashed")
	for about, c := range map[string]struct {
		knownHosts string
		reason     maintenance.Reason
	}{
		"ECDSA alone":       {s.KnownHost("ecdsa"), ""},
		"RSA alone":         {s.KnownHost("rsa"), ""},
		"hashed":            {s.Read("hashed"), ""},
		"from Windows":      {"\uFEFF# hosts\r\n\r\n  " + strings.TrimSpace(known) + "\ta long comment\r\n", ""},
		"a list":            {"a.example," + known, ""},
		"a pattern":         {"[127.0.0.?]:* " + key, ""},
		"no port":           {"127.0.0.1 " + key, ""},
		"an old key too":    {name + other + known, ""},
		"empty":             {"", maintenance.HostKeyUnknown},
		"another host":      {"127.0.0.2 " + key, maintenance.HostKeyUnknown},
		"another port":      {"[127.0.0.1]:1 " + key, maintenance.HostKeyUnknown},
		"negated":           {"*,!*127.0.0.1* " + key, maintenance.HostKeyUnknown},
		"only an authority": {"@cert-authority * " + key, maintenance.HostKeyUnknown},
		"another key":       {name + other, maintenance.HostKeyMismatch},
		"the port counts":   {name + other + "127.0.0.1 " + key, maintenance.HostKeyMismatch},
		"revoked":           {known + "@revoked * " + key, maintenance.HostKeyMismatch},
	} {
		t.Run(about, func(t *testing.T) { wantLogin(t, s, fields{"knownHosts": c.knownHosts}, c.reason, "") })
	}
	wantLogin(t, s, fields{"addressType": "HOSTNAME", "knownHosts": "LocalHost " + key}, "", "")
	wantLogin(t, s, fields{"addressType": "EXTERNAL_IP"}, maintenance.HostUnreachable, "no address of type ExternalIP")
}

func TestHostCertificates(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	authority := "@cert-authority * " + s.Read("authority.pub")
	sign := func(args ...string) {
		s.Keygen(append(append([]string{"-s", "authority", "-h", "-I", "host"}, args...), "host-ed25519.pub")...)
		s.Restart("HostCertificate " + s.Path("host-ed25519-cert.pub"))
	}
	sign("-n", "127.0.0.1")
	wantLogin(t, s, fields{"knownHosts": authority}, "", "")
	wantLogin(t, s, nil, "", "")
	wantLogin(t, s, fields{"knownHosts": "@cert-authority *.example " + s.Read("authority.pub")},
		maintenance.HostKeyUnknown, "")
	wantLogin(t, s, fields{"knownHosts": "@cert-authority * " + s.Read("user.pub")}, maintenance.HostKeyUnknown, "")
	for _, revoked := range []string{"authority.pub", "host-ed25519.pub"} {
		wantLogin(t, s, fields{"knownHosts": authority + "@revoked * " + s.Read(revoked)},
			maintenance.HostKeyMismatch, "@revoked")
	}
	sign("-n", "another.example")
	wantLogin(t, s, fields{"knownHosts": authority}, maintenance.HostKeyMismatch, "principal")
	sign("-n", "127.0.0.1", "-V", "20200101:20200102")
	wantLogin(t, s, fields{"knownHosts": authority}, maintenance.HostKeyMismatch, "expired")
}

func TestKeysAndCertificates(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	for file, args := range map[string]string{
		"rsa": "-t rsa -b 2048", "pem": "-t rsa -b 2048 -m PEM", "pkcs8": "-t ecdsa -m PKCS8", "ed": "-t ed25519",
	} {
		s.Keygen(append(strings.Fields(args), "-N", "", "-f", file)...)
		key := "\uFEFF" + strings.ReplaceAll(s.Read(file), "\n", " \r\n  ")
		wantLogin(t, s, fields{"privateKey": key}, maintenance.LoginRefused, "authorized_keys")
		s.Keygen("-s", "authority", "-I", "drydock", "-n", sshtest.User, file+".pub")
		wantLogin(t, s, fields{"privateKey": key, "certificate": s.Read(file + "-cert.pub")}, "", "")
		s.Write("authorized_keys", s.Read(file+".pub"))
		wantLogin(t, s, fields{"privateKey": key}, "", "")
	}
}

func TestObstaclesAreNamed(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	wantLogin(t, s, fields{"user": "stranger"}, maintenance.LoginRefused, "as stranger")

	// The test's account is not the system's, so a stand-in answers as sudo does.
	s.Write("bin/sudo", "#!/bin/sh\necho 'sudo: a password is required' >&2; exit 1\n")
	wantLogin(t, s, fields{"sudo": true}, maintenance.SudoRefused, "a password is required")
	s.Write("bin/sudo", "#!/bin/sh\necho \"$*\" >"+s.Path("sudo")+"; printf Welcome; shift 2; exec \"$@\"\n")
	if wantLogin(t, s, fields{"sudo": true}, "", ""); s.Read("sudo") != "-n -H sh -s\n" {
		t.Errorf("sudo was given %q", s.Read("sudo"))
	}

	must(t, os.Chmod(s.Home, 0o777))
	wantLogin(t, s, nil, maintenance.HostUnsuitable, "other users can change the home folder")
	s.Restart("ForceCommand true")
	wantLogin(t, s, nil, maintenance.LoginRefused, "no shell")
	s.Stop()
	wantLogin(t, s, nil, maintenance.HostUnreachable, "connection refused")
}

func TestJumpHost(t *testing.T) {
	t.Parallel()
	s, jump := sshtest.Start(t), sshtest.Start(t)
	through := fields{"jumpHost": fmt.Sprintf("%s@127.0.0.1:%d", sshtest.User, jump.Port)}
	scan := func(want KeyState, node string, of *sshtest.Server) {
		t.Helper()
		keys, err := ScanHostKeys(t.Context(), actionOf(t, s, "true", through), []maintenance.Host{local})
		if must(t, err); len(keys) != 1 || keys[0].State != want || keys[0].Node != node ||
			!strings.HasPrefix(of.KnownHost("ed25519"), keys[0].Line+" ") {
			t.Errorf("want a %s key of %q, got %+v", want, node, keys)
		}
	}
	wantLogin(t, s, through, maintenance.HostKeyUnknown, "at the jump host")
	scan(KeyNew, "", jump)
	through["knownHosts"] = jump.KnownHost("ed25519")
	wantLogin(t, s, through, maintenance.LoginRefused, "at the jump host")
	jump.Write("authorized_keys", s.Read("user.pub"))
	wantLogin(t, s, through, maintenance.HostKeyUnknown, fmt.Sprint(s.Port))
	scan(KeyNew, local.Node, s)
	through["knownHosts"] = jump.KnownHost("ed25519") + s.KnownHost("ed25519")
	scan(KeyKnown, local.Node, s)
	trialOn(t, s, "echo through", through).wantOutput("through")
	jump.Restart("AllowTcpForwarding no")
	err := probe(t.Context(), actionOf(t, s, "true", through), local)
	if !strings.Contains(fmt.Sprint(err), "the jump host says administratively prohibited") {
		t.Errorf("got %v", err)
	}
}

// recorder stands where the network or a jump host would, and connects to nothing.
type recorder []string

func (r *recorder) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	*r = append(*r, address)
	return nil, errors.ErrUnsupported
}

func TestOnlyCheckedAddressesReachADialer(t *testing.T) {
	t.Parallel()
	var dialled recorder
	for _, host := range []string{"169.254.7.7", "::ffff:169.254.7.7", "64:ff9b::a9fe:707", "fe80::7"} {
		_, err := dial(t.Context(), &dialled, endpoint{host: host, port: 22})
		if !errors.Is(err, outbound.ErrLinkLocal) {
			t.Errorf("%s: %v", host, err)
		}
	}
	if len(dialled) > 0 {
		t.Errorf("%q were passed on", dialled)
	}
	// A jump host would look a name up for itself.
	_, _ = dial(t.Context(), &dialled, endpoint{host: "localhost", port: 22})
	if all := strings.Join(dialled, " "); !strings.Contains(all, "127.0.0.1:22") || strings.Contains(all, "localhost") {
		t.Errorf("%q were passed on", dialled)
	}
	if _, err := new(settings).endpointOf(maintenance.Host{Addresses: "InternalIP=*"}); err == nil {
		t.Error("a pattern passes for an address")
	}
}

func TestDefinitionsThatAreRefusedShowNoSecret(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	key := s.Read("user")
	s.Keygen("-t", "ed25519", "-N", "a passphrase", "-f", "locked")
	s.Keygen("-s", "authority", "-I", "other", "locked.pub", "user.pub")
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"user", "", "not the name of a user"},
		{"port", 65536, "1 to 65535"},
		{"addressType", 9, "not known"},
		{"script", " \n", "is required"},
		{"script", "#!\ntrue", "names no program"},
		{"script", "# Patches.\rtrue\r", "carriage return"},
		{"knownHosts", "# Ours.\r" + strings.TrimSpace(s.KnownHost("rsa")), "carriage return"},
		{"privateKey", "", "must be the whole"},
		{"privateKey", key[:200], "must be the whole"},
		{"privateKey", s.Read("user.pub"), "must be the whole"},
		{"privateKey", s.Read("locked"), "has a passphrase"},
		{"certificate", key, "one user certificate"},
		{"certificate", s.Read("user-cert.pub") + key, "one user certificate"},
		{"certificate", s.Read("locked-cert.pub"), "another key"},
		{"knownHosts", s.KnownHost("rsa") + key, "line 2 "},
		{"knownHosts", s.Read("user.pub"), "line 1 "},
		{"knownHosts", "@trusted " + s.KnownHost("rsa"), "line 1 "},
		{"jumpHost", "ops:hunter2@bastion", "[user@]host[:port]"},
		{"jumpHost", "one,two", "[user@]host[:port]"},
		{"jumpHost", "bastion:0", "1 to 65535"},
		{"jumpHost", "[fe80::7]:22", "link-local"},
	} {
		sent := s.Settings("true")
		sent[c.field] = c.value
		_, _, err := define(maintenance.DocumentOf(sent), nil)
		text := fmt.Sprint(err)
		if !strings.HasPrefix(text, "ssh."+c.field) || !strings.Contains(text, c.want) ||
			strings.Contains(text, key[36:66]) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: want %q, got %v", c.field, c.want, err)
		}
	}
}

func TestWithoutHostLeavesTheOthers(t *testing.T) {
	t.Parallel()
	const before = "# mine\na k 1\na,b k 2\n* k 3\nb k 4\n@revoked a k 5\n"
	if got, want := WithoutHost(before, "a"), "# mine\na,b,!a k 2\n*,!a k 3\nb k 4\n@revoked a k 5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The request is larger than the channel's window, so the command always ends before all of it has been sent.
func TestACommandThatReadsNothingIsNoLostConnection(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t)
	s.Restart("ForceCommand true")
	d, err := stored(actionOf(t, s, "true", nil))
	must(t, err)
	large := []action.Variable{{Name: "padding", Value: strings.Repeat("x", 8<<20)}}
	if err := d.ask(t.Context(), local, "probe", large, nil); action.ReasonOf(err) != maintenance.LoginRefused {
		t.Errorf("want a refused login, got %v", err)
	}
}
