package kubeconfig

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/yamltext"
)

// Context is one context of the server's own kubeconfig.
type Context struct {
	Name string
	// Kubeconfig has this context alone, with its certificates inlined so that every replica can use
	// it. It may still run a program, or name a token file.
	Kubeconfig string
	// Problem says why there is no Kubeconfig.
	Problem string
}

// ReadFile returns the named contexts in the order given, or else all in the file's order.
func ReadFile(path string, names []string) ([]Context, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	// client-go keeps contexts in a map, which loses their order.
	var listed struct {
		Contexts []struct {
			Name string `json:"name"`
		} `json:"contexts"`
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil || yaml.Unmarshal(data, &listed) != nil {
		// The parser's own message may quote a credential.
		return nil, fmt.Errorf("%s is not a valid kubeconfig%s", path,
			cmp.Or(yamltext.LikelyCause(data), "; kubectl config view --kubeconfig "+path+" says why"))
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil {
		return nil, fmt.Errorf("resolve the paths in %s: %w", path, err)
	}
	var all []string
	for _, context := range listed.Contexts {
		if config.Contexts[context.Name] != nil {
			all = append(all, context.Name)
		}
	}
	if len(all) == 0 {
		return nil, errors.New(path + " has no context")
	}
	if len(names) == 0 {
		names = all
	}
	var contexts []Context
	for i, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("%s has no context %q; it has %s", path, name, maintenance.Some(all))
		}
		if !slices.Contains(names[:i], name) {
			contexts = append(contexts, extract(config, name))
		}
	}
	return contexts, nil
}

func extract(config *api.Config, name string) Context {
	single, err := only(config, name)
	if err != nil {
		return Context{Name: name, Problem: "the kubeconfig " + err.Error()}
	}
	if err := api.FlattenConfig(single); err != nil {
		return Context{Name: name, Problem: err.Error()}
	}
	data, err := clientcmd.Write(*single)
	if err != nil {
		return Context{Name: name, Problem: err.Error()}
	}
	return Context{Name: name, Kubeconfig: string(data)}
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// ID makes a cluster ID from a context's name, and keeps a name that is valid already. If the plain
// form is taken or too long, it ends in a hash of the name.
func ID(name string, taken func(id string) bool) string {
	if maintenance.ValidID(name) && !taken(name) {
		return name
	}
	plain := strings.Trim(notInID.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if maintenance.ValidID(plain) && !taken(plain) {
		return plain
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "-" + hex.EncodeToString(sum[:4])
	// The end of an ARN or a GKE name is what tells clusters apart.
	plain = plain[max(0, len(plain)+len(suffix)-maintenance.MaxIDLength):]
	return strings.TrimLeft(plain+suffix, "-")
}
