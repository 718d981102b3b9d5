package ssh

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const (
	defaultPort   = 22
	longestScript = 256 << 10
	longestKey    = 32 << 10
)

// addressTypes has Kubernetes' name for each value of addressType.
var addressTypes = map[string]string{
	"": "InternalIP", "INTERNAL_IP": "InternalIP", "EXTERNAL_IP": "ExternalIP",
	"HOSTNAME": "Hostname", "INTERNAL_DNS": "InternalDNS", "EXTERNAL_DNS": "ExternalDNS",
}

var (
	userName = regexp.MustCompile(`^[^\s\pC:]{1,256}$`)
	hostName = regexp.MustCompile(`^[\w.:-]{1,253}$`)
)

type settings struct {
	User        string `json:"user"`
	Port        int    `json:"port,omitzero"`
	Certificate string `json:"certificate,omitzero"`
	KnownHosts  string `json:"knownHosts,omitzero"`
	Script      string `json:"script"`
	Sudo        bool   `json:"sudo,omitzero"`
	JumpHost    string `json:"jumpHost,omitzero"`
	// AddressType is a number if the API has no name for it.
	AddressType any `json:"addressType,omitzero"`
}

type secrets struct {
	PrivateKey string `json:"privateKey"`
}

// definition is the API's message.
type definition struct {
	settings
	secrets
}

func stored(a *maintenance.Action) (*definition, error) {
	d := &definition{}
	return d, cmp.Or(a.Settings.Into(d), a.Secrets.Into(d))
}

func define(sent, kept maintenance.Document) (_, _ any, err error) {
	var d, old definition
	if err := cmp.Or(sent.Into(&d), kept.Into(&old)); err != nil {
		return nil, nil, err
	}
	d.User, d.JumpHost, d.Certificate = tidy(d.User), tidy(d.JumpHost), tidy(d.Certificate)
	d.PrivateKey = cmp.Or(tidyLines(d.PrivateKey), old.PrivateKey)
	_, keyErr := d.signers()
	_, jumpErr := d.jump()
	return d.settings, d.secrets, cmp.Or(d.check(), keyErr, jumpErr, checkKnownHosts(d.KnownHosts))
}

// tidy drops the space and the byte order mark that editors leave around a value.
func tidy(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

func tidyLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, tidy(line))
	}
	return tidy(strings.Join(lines, "\n"))
}

func (s *settings) check() error {
	switch {
	case !userName.MatchString(s.User):
		return maintenance.InvalidField("ssh.user", s.User, "is not the name of a user", "root")
	case s.Port < 0 || s.Port > 65535:
		return maintenance.InvalidField("ssh.port", strconv.Itoa(s.Port), "is not from 1 to 65535", "22")
	case s.addressType() == "":
		return maintenance.InvalidField("ssh.addressType", fmt.Sprint(s.AddressType), "is not known", "EXTERNAL_IP")
	case tidy(s.Script) == "":
		return maintenance.WrongField("ssh.script", `is required; for example "apt-get update"`)
	}
	if program, _ := interpreter(s.script()); program == "" {
		return maintenance.WrongField("ssh.script", "names no program after #!; for example #!/bin/sh")
	}
	return checkFile("ssh.script", s.Script, longestScript)
}

// checkFile refuses a file that would be read as one line, all of which may be a comment.
func checkFile(field, text string, limit int) error {
	if first, _, _ := strings.Cut(text, "\n"); strings.Contains(tidy(first), "\r") {
		return maintenance.WrongField(field, "ends a line with a carriage return alone; save it with LF or CRLF")
	}
	return maintenance.CheckText(field, text, limit)
}

func (s *settings) addressType() string {
	return addressTypes[fmt.Sprint(cmp.Or[any](s.AddressType, ""))]
}

// script undoes what saving it on Windows does, since a shell would take each carriage return for part of a word.
func (s *settings) script() string {
	script := strings.TrimPrefix(s.Script, "\uFEFF")
	if first, _, _ := strings.Cut(script, "\n"); strings.HasSuffix(first, "\r") {
		return strings.TrimSuffix(strings.ReplaceAll(script, "\r\n", "\n"), "\r")
	}
	return script
}

// interpreter reads a #! line as Linux does. Running that program by name also works where the home folder is
// mounted noexec.
func interpreter(script string) (program, option string) {
	first, _, _ := strings.Cut(script, "\n")
	line, named := strings.CutPrefix(first, "#!")
	if !named {
		return "sh", ""
	}
	program, option, _ = strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), " ")
	return program, strings.TrimSpace(option)
}

// signers offers the certificate before the bare key. No error repeats any of the key.
func (d *definition) signers() ([]ssh.Signer, error) {
	const field = "ssh.privateKey"
	if len(d.PrivateKey) > longestKey {
		return nil, maintenance.WrongField(field, "is longer than 32 KiB")
	}
	key, err := ssh.ParsePrivateKey([]byte(d.PrivateKey))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, maintenance.WrongField(field,
			`has a passphrase; take it off a copy with ssh-keygen -p -N "" -f FILE, since Drydock encrypts the key`)
	}
	if err != nil {
		return nil, maintenance.WrongField(field, "must be the whole of an Ed25519, ECDSA or RSA private key, "+
			"with its line breaks; for example the file id_ed25519, which begins -----BEGIN OPENSSH PRIVATE KEY-----")
	}
	if d.Certificate == "" {
		return []ssh.Signer{key}, nil
	}
	public, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(d.Certificate))
	certificate, isCertificate := public.(*ssh.Certificate)
	// The field is shown to viewers, so nothing may come along with the certificate.
	if !isCertificate || certificate.CertType != ssh.UserCert || strings.Contains(d.Certificate, "\n") {
		return nil, maintenance.WrongField("ssh.certificate",
			"must be one user certificate; for example the file id_ed25519-cert.pub")
	}
	if !bytes.Equal(certificate.Key.Marshal(), key.PublicKey().Marshal()) {
		return nil, maintenance.WrongField("ssh.certificate", "is for another key than privateKey; send both")
	}
	certified, err := ssh.NewCertSigner(certificate, key)
	return []ssh.Signer{certified, key}, maintenance.BadField("ssh.certificate", err)
}

// endpoint is one sshd, and whom to log in as there.
type endpoint struct {
	user, host string
	port       int
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(e.port)) }

// jump returns nil if there is no jump host.
func (s *settings) jump() (*endpoint, error) {
	if s.JumpHost == "" {
		return nil, nil
	}
	parsed, err := url.Parse("ssh://" + strings.TrimPrefix(s.JumpHost, "ssh://"))
	if err != nil || strings.ContainsAny(parsed.Host, ",") || parsed.Hostname() == "" ||
		parsed.Path+parsed.RawQuery+parsed.Fragment != "" || strings.Contains(parsed.User.String(), ":") {
		// The value may hold a password.
		return nil, maintenance.WrongField("ssh.jumpHost",
			"must be one [user@]host[:port]; for example ops@bastion.example:22")
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "22"), 10, 16)
	if err != nil || port == 0 {
		return nil, maintenance.InvalidField("ssh.jumpHost", s.JumpHost, "has a port outside 1 to 65535", "bastion:22")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && outbound.CheckAddress(address) != nil {
		return nil, maintenance.BadField("ssh.jumpHost", outbound.ErrLinkLocal)
	}
	return &endpoint{user: cmp.Or(parsed.User.Username(), s.User), host: parsed.Hostname(), port: int(port)}, nil
}

// endpointOf picks the address that the action asks for.
func (s *settings) endpointOf(host maintenance.Host) (endpoint, error) {
	address := host.Addresses.Of(s.addressType())
	if address == "" {
		return endpoint{}, fail(maintenance.HostUnreachable,
			"node %s has no address of type %s; set the action's addressType to one that it has",
			host.Node, s.addressType())
	}
	// A node writes its own addresses, and one that is a pattern would make its key good for others in knownHosts.
	if !hostName.MatchString(address) {
		return endpoint{}, fail(maintenance.HostUnreachable,
			"node %s reports %.80q, which is no address; correct that, or choose another addressType",
			host.Node, address)
	}
	return endpoint{user: s.User, host: address, port: cmp.Or(s.Port, defaultPort)}, nil
}
