package kubeconfig

import (
	"crypto/sha256"
	"maps"
	"os"

	"k8s.io/client-go/tools/clientcmd"
)

// Reader is ReadFile for a caller that polls. Parsing costs about a millisecond a context, so it is
// done again only when the kubeconfig, or a file that it names, has other contents.
type Reader struct {
	Path  string
	Names []string

	digests  map[string][sha256.Size]byte
	contexts []Context
}

// Read returns the contexts as they are now. The caller must not change the slice.
func (r *Reader) Read() ([]Context, error) {
	if r.contexts != nil && maps.Equal(r.digests, redigest(r.digests)) {
		return r.contexts, nil
	}
	// Each file is digested before it is used, so a change in between is found by the next call.
	digests := map[string][sha256.Size]byte{r.Path: digest(r.Path)}
	if config, err := clientcmd.LoadFromFile(r.Path); err == nil && clientcmd.ResolveLocalPaths(config) == nil {
		for _, cluster := range config.Clusters {
			digests[cluster.CertificateAuthority] = digest(cluster.CertificateAuthority)
		}
		for _, user := range config.AuthInfos {
			digests[user.ClientCertificate] = digest(user.ClientCertificate)
			digests[user.ClientKey] = digest(user.ClientKey)
		}
	}
	var err error
	r.digests = digests
	r.contexts, err = ReadFile(r.Path, r.Names)
	return r.contexts, err
}

func redigest(old map[string][sha256.Size]byte) map[string][sha256.Size]byte {
	fresh := make(map[string][sha256.Size]byte, len(old))
	for path := range old {
		fresh[path] = digest(path)
	}
	return fresh
}

// digest is zero for a file that cannot be read.
func digest(path string) (sum [sha256.Size]byte) {
	if data, err := os.ReadFile(path); err == nil {
		sum = sha256.Sum256(data)
	}
	return sum
}
