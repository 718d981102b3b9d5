package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// DrydockUser is a user who has no rights until RBAC gives it some.
const DrydockUser = "drydock"

const (
	certificateFile = "server.crt"
	keyFile         = "server.key"
	tokensFile      = "tokens.csv"
)

// Tokens are the bearer tokens of a control plane.
type Tokens struct {
	// Admin may do anything.
	Admin string
	// Drydock signs in as [DrydockUser].
	Drydock string
	// Spare are further tokens of [DrydockUser], to rotate to.
	Spare [2]string
}

// Port returns the API server's port on 127.0.0.1.
func (cp *ControlPlane) Port() int { return cp.apiPort }

// URL returns the API server's address.
func (cp *ControlPlane) URL() string { return "https://" + process.Loopback(cp.apiPort) }

// Config returns an admin's client configuration, with no rate limit.
func (cp *ControlPlane) Config() *rest.Config { return cp.ConfigFor(cp.Tokens.Admin) }

// ConfigFor returns a client configuration for one of [ControlPlane.Tokens], with no rate limit.
func (cp *ControlPlane) ConfigFor(token string) *rest.Config {
	return &rest.Config{
		Host: cp.URL(), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: cp.certificate}, QPS: -1,
	}
}

// KubeconfigPath returns the path of an admin's kubeconfig.
func (cp *ControlPlane) KubeconfigPath() string { return cp.file("kubeconfig") }

// Context is one entry of a kubeconfig.
type Context struct {
	Name, URL, Token string
	// CA is the certificate to trust, in PEM.
	CA []byte
}

// Context returns a kubeconfig entry for this cluster that signs in with token.
func (cp *ControlPlane) Context(token string) Context {
	return Context{Name: cp.Name, URL: cp.URL(), Token: token, CA: cp.certificate}
}

// Kubeconfig renders a kubeconfig that names no file and runs no program. The first context is current.
func Kubeconfig(contexts ...Context) ([]byte, error) {
	config := clientcmdapi.NewConfig()
	for i, c := range contexts {
		if _, taken := config.Contexts[c.Name]; taken {
			return nil, fmt.Errorf("two contexts are named %q", c.Name)
		}
		config.Clusters[c.Name] = &clientcmdapi.Cluster{Server: c.URL, CertificateAuthorityData: c.CA}
		config.AuthInfos[c.Name] = &clientcmdapi.AuthInfo{Token: c.Token}
		config.Contexts[c.Name] = &clientcmdapi.Context{Cluster: c.Name, AuthInfo: c.Name}
		if i == 0 {
			config.CurrentContext = c.Name
		}
	}
	return clientcmd.Write(*config)
}

// WriteKubeconfig writes [Kubeconfig] to path, replacing any file there in one step.
func WriteKubeconfig(path string, contexts ...Context) error {
	text, err := Kubeconfig(contexts...)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (cp *ControlPlane) writeCredentials() error {
	certificate, key, err := selfSigned(cp.Name)
	if err != nil {
		return fmt.Errorf("make a certificate: %w", err)
	}
	cp.certificate = certificate
	cp.Tokens = Tokens{Admin: rand.Text(), Drydock: rand.Text(), Spare: [2]string{rand.Text(), rand.Text()}}
	tokens := fmt.Appendf(nil, "%s,admin,admin,system:masters\n", cp.Tokens.Admin)
	for _, token := range append(cp.Tokens.Spare[:], cp.Tokens.Drydock) {
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s\n", token, DrydockUser)
	}
	return errors.Join(
		os.WriteFile(cp.file(certificateFile), certificate, 0o600),
		os.WriteFile(cp.file(keyFile), key, 0o600),
		os.WriteFile(cp.file(tokensFile), tokens, 0o600),
		WriteKubeconfig(cp.KubeconfigPath(), cp.Context(cp.Tokens.Admin)),
	)
}

// selfSigned uses an elliptic curve because RSA, the API server's own choice, is slow to generate.
func selfSigned(name string) (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:              []string{"localhost"},
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyDER, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), nil
}
