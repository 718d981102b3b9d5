package harness

import (
	"crypto/ed25519"
	"encoding/pem"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHFiles returns the text of a private key that no host accepts, and of a known_hosts file that vouches for none.
func SSHFiles(t testing.TB) (privateKey, knownHosts string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	Must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	Must(t, err)
	hostKey, err := ssh.NewPublicKey(public)
	Must(t, err)
	return string(pem.EncodeToMemory(block)), knownhosts.Line([]string{"host.invalid"}, hostKey) + "\n"
}
