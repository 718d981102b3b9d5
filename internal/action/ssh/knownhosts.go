package ssh

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // OpenSSH hashes host names with it.
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Package knownhosts reads only files, and refuses what OpenSSH accepts: "*" on a port other than 22, a name in
// another case, and a certificate whose bare key is listed. So the matching is done here.

const (
	longestKnownHosts = 2 << 20
	markerAuthority   = "@cert-authority"
	markerRevoked     = "@revoked"
)

// entry is a line of knownHosts. Its key is parsed only when it is needed, since there may be thousands.
type entry struct {
	line               int
	marker, names, key string
}

func entriesOf(text string) (entries []entry) {
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(tidy(line))
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		e := entry{line: i + 1}
		if strings.HasPrefix(fields[0], "@") {
			e.marker, fields = fields[0], fields[1:]
		}
		if len(fields) >= 3 {
			e.names, e.key = fields[0], fields[1]+" "+fields[2]
		}
		entries = append(entries, e)
	}
	return entries
}

// publicKey is nil for a line that is not valid.
func (e entry) publicKey() ssh.PublicKey {
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(e.key))
	return key
}

// checkKnownHosts repeats no line, which may be part of a private key that was put in the wrong field.
func checkKnownHosts(text string) error {
	for _, e := range entriesOf(text) {
		if e.publicKey() == nil || !slices.Contains([]string{"", markerAuthority, markerRevoked}, e.marker) {
			return maintenance.WrongField("ssh.knownHosts", fmt.Sprintf("line %d is not a line of a known_hosts file; "+
				"for example 10.1.2.3 ssh-ed25519 AAAAC3Nza...", e.line))
		}
	}
	return checkFile("ssh.knownHosts", text, longestKnownHosts)
}

// onlyWildcards leaves * and ? as the only characters that path.Match gives a meaning.
var onlyWildcards = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`)

func (e entry) matches(name string) (matched bool) {
	if hashed, isHashed := strings.CutPrefix(e.names, "|1|"); isHashed {
		encodedSalt, hash, _ := strings.Cut(hashed, "|")
		salt, _ := base64.StdEncoding.DecodeString(encodedSalt)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(name))
		return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == hash
	}
	for pattern := range strings.SplitSeq(strings.ToLower(e.names), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := path.Match(onlyWildcards.Replace(pattern), name); fits {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// trust is what knownHosts says of one host.
type trust struct {
	host                       endpoint
	keys, authorities, revoked []ssh.PublicKey
}

// trustIn falls back on the lines without a port if there is none with it, as OpenSSH does. A revoked key is
// refused for every host.
func trustIn(entries []entry, host endpoint) *trust {
	host.host = strings.ToLower(host.host)
	t := &trust{host: host}
	lists := map[string]*[]ssh.PublicKey{"": &t.keys, markerAuthority: &t.authorities, markerRevoked: &t.revoked}
	for _, name := range slices.Compact([]string{knownhosts.Normalize(host.String()), host.host}) {
		for _, e := range entries {
			if e.marker != markerRevoked && !e.matches(name) {
				continue
			}
			if key, list := e.publicKey(), lists[e.marker]; key != nil && list != nil {
				*list = append(*list, key)
			}
		}
		if len(t.keys) > 0 {
			break
		}
	}
	return t
}

// algorithms puts first what could be checked, since a host has several keys and shows only one.
func (t *trust) algorithms() []string {
	var best, rest []string
	all := append([]string{ssh.KeyAlgoED25519}, ssh.SupportedAlgorithms().HostKeys...)
	for _, algorithm := range all {
		certified := strings.Contains(algorithm, "-cert-")
		listed := slices.ContainsFunc(t.keys, func(key ssh.PublicKey) bool {
			return key.Type() == algorithm || key.Type() == ssh.KeyAlgoRSA && strings.HasPrefix(algorithm, "rsa-sha2-")
		})
		switch {
		case certified && len(t.authorities) > 0:
			best = slices.Insert(best, 0, algorithm)
		case certified:
		case listed:
			best = append(best, algorithm)
		default:
			rest = append(rest, algorithm)
		}
	}
	return append(best, rest...)
}

func holds(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), key.Marshal()) })
}

// bare is the key itself, or the one that a certificate is for.
func bare(key ssh.PublicKey) ssh.PublicKey {
	if certificate, certified := key.(*ssh.Certificate); certified {
		return certificate.Key
	}
	return key
}

var errRevoked = errors.New("@revoked")

// check is an [ssh.HostKeyCallback].
func (t *trust) check(_ string, remote net.Addr, shown ssh.PublicKey) error {
	key, fingerprint := bare(shown), ssh.FingerprintSHA256(bare(shown))
	certificate, certified := shown.(*ssh.Certificate)
	switch {
	case holds(t.revoked, key), holds(t.revoked, shown), certified && holds(t.revoked, certificate.SignatureKey):
		return fail(maintenance.HostKeyMismatch,
			"the host key %s of %s is %w in knownHosts, or its authority is; give the host a new key",
			fingerprint, t.host, errRevoked)
	case holds(t.keys, key):
		return nil
	case certified && holds(t.authorities, certificate.SignatureKey):
		checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
		if err := checker.CheckHostKey(t.host.String(), remote, shown); err != nil {
			return fail(maintenance.HostKeyMismatch,
				"the certificate for the host key of %s is not valid (%v); have the key signed again", t.host, err)
		}
		return nil
	case len(t.keys) > 0:
		return fail(maintenance.HostKeyMismatch, "the host key of %s is %s, which does not match knownHosts; "+
			"if the host has been reinstalled, confirm its new key with drydock host-keys --replace",
			t.host, fingerprint)
	default:
		return fail(maintenance.HostKeyUnknown, "the host key %s of %s is not in knownHosts, and no authority there "+
			"has signed it; confirm it with drydock host-keys", fingerprint, t.host)
	}
}
