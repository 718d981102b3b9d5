// Package kubeconfig cuts kubeconfigs down to the one context that Drydock stores for a cluster.
package kubeconfig

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const howToExport = "for example the output of kubectl config view --minify --flatten"

// Upload checks a kubeconfig that came through the API, and returns its current or only context. It
// must not make the server run a program or read a file. No error repeats any of its contents but a
// context's name.
func Upload(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", refuse("is required; " + howToExport)
	}
	config, err := clientcmd.Load([]byte(strings.TrimPrefix(text, "\uFEFF")))
	if err != nil {
		return "", refuse("is not the text of a kubeconfig, in YAML or JSON; " + howToExport)
	}
	names := slices.Sorted(maps.Keys(config.Contexts))
	name := config.CurrentContext
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if config.Contexts[name] == nil {
		return "", refuse(fmt.Sprintf("needs a current-context that is one of its %d contexts; %s", len(names),
			howToExport))
	}
	single, err := only(config, name)
	if err != nil {
		return "", refuse(err.Error() + "; " + howToExport)
	}
	if field := outsideReference(single); field != "" {
		return "", refuse("has " + field + ", but an uploaded one may neither run a program nor name a file; " +
			"put a token or certificates in it, or start the server with --kubeconfig")
	}
	if _, err := clientcmd.NewDefaultClientConfig(*single, nil).ClientConfig(); err != nil {
		return "", refuse("has settings that contradict each other or are incomplete; " + howToExport)
	}
	data, err := clientcmd.Write(*single)
	return string(data), err
}

func refuse(problem string) error { return maintenance.WrongField("kubeconfig", problem) }

// outsideReference names a setting that reaches outside the kubeconfig, or "" if there is none.
func outsideReference(config *api.Config) string {
	context := config.Contexts[config.CurrentContext]
	if config.Clusters[context.Cluster].CertificateAuthority != "" {
		return "certificate-authority"
	}
	switch user := config.AuthInfos[context.AuthInfo]; {
	case user == nil:
		return ""
	case user.Exec != nil:
		return "exec"
	case user.AuthProvider != nil:
		return "auth-provider"
	case user.ClientCertificate != "":
		return "client-certificate"
	case user.ClientKey != "":
		return "client-key"
	case user.TokenFile != "":
		return "tokenFile"
	default:
		return ""
	}
}

// only copies one context with its cluster and user. Its errors are worded to follow "kubeconfig".
func only(config *api.Config, name string) (*api.Config, error) {
	single := config.DeepCopy()
	single.CurrentContext = name
	shown := maintenance.Shorten(name, 200)
	if err := api.MinifyConfig(single); err != nil {
		return nil, fmt.Errorf("lacks the cluster or the user of the context %q", shown)
	}
	cluster := single.Clusters[single.Contexts[name].Cluster]
	if cluster == nil {
		return nil, fmt.Errorf("names no cluster in the context %q", shown)
	}
	if server, err := url.Parse(cluster.Server); err != nil || server.Host == "" ||
		server.Scheme != "https" && server.Scheme != "http" {
		return nil, fmt.Errorf("has no https or http server in the context %q", shown)
	}
	return single, nil
}
