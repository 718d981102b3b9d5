package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
	"github.com/drydock-k8s/drydock/server"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/limit"
)

const (
	defaultListen = "127.0.0.1:8080"
	shortestLease = time.Second
)

// ServeOptions are the settings of drydock serve. The zero value of each is its default.
type ServeOptions struct {
	Listen      string
	DatabaseURL string
	DataDir     string
	Kubeconfig  string
	Contexts    []string
	ExternalURL string
	TLSCert     string
	TLSKey      string
	// AdminToken and EncryptionKey, which is in base64, come from the data directory if empty.
	AdminToken    string
	EncryptionKey string
	LeaseDuration time.Duration
	Limits        kube.Limits
	Capacity      limit.Capacity
	Retention     server.Retention
	// AdvanceNotice is off if zero.
	AdvanceNotice   time.Duration
	OIDC            auth.OIDC
	NoNotifications bool
	Reboot          reboot.Config
	Log             *slog.Logger
	// Ready, if set, is called once the service takes work. It must not block.
	Ready func(Serving)
}

// Serving says how to reach a service that is up.
type Serving struct {
	// Address is the host and port that it listens on, and URL is the same with a scheme.
	Address    string
	URL        string
	AdminToken string
}

// check finds the mistakes that can be found before anything is started.
func (o *ServeOptions) check() error {
	switch {
	case len(o.Contexts) > 0 && o.Kubeconfig == "":
		return errors.New("--context needs --kubeconfig, since no kubeconfig is read unless it is named")
	case (o.TLSCert == "") != (o.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case o.AdvanceNotice < 0:
		return errors.New("--advance-notice must be positive, or 0 for none; for example 48h")
	case o.LeaseDuration != 0 && o.LeaseDuration < shortestLease:
		return fmt.Errorf("--lease-duration: %s is shorter than %s", o.LeaseDuration, shortestLease)
	case !(o.Limits.QPS >= 0) || o.Limits.Burst < 0:
		return errors.New("--cluster-qps and --cluster-burst must be positive; for example 100 and 200")
	case o.Reboot.Namespace != "" && len(validation.IsDNS1123Label(o.Reboot.Namespace)) > 0:
		return fmt.Errorf("--reboot-namespace: %q is not a namespace's name; for example kube-system",
			o.Reboot.Namespace)
	}
	if err := errors.Join(o.checkCapacity(), o.checkOIDC()); err != nil {
		return err
	}
	if o.ExternalURL != "" {
		u, err := url.Parse(o.ExternalURL)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" ||
			u.User != nil || strings.ContainsAny(o.ExternalURL, "?#") {
			return errors.New("--external-url must be an http or https URL with no credentials and no query; " +
				"for example https://drydock.example")
		}
	}
	if o.Kubeconfig != "" {
		_, err := kubeconfig.ReadFile(o.Kubeconfig, o.Contexts)
		return err
	}
	return nil
}

// ownURL is where the listener can be reached. One on all interfaces goes by the machine's name.
func (o *ServeOptions) ownURL(listener net.Listener) string {
	own := url.URL{Scheme: "http", Host: listener.Addr().String()}
	if o.TLSCert != "" {
		own.Scheme = "https"
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		if host, err := os.Hostname(); err == nil {
			own.Host = net.JoinHostPort(host, strconv.Itoa(address.Port))
		}
	}
	return own.String()
}
