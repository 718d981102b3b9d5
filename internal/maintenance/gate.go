package maintenance

import "time"

// DefaultGateInterval is how often a gate is read while something waits on it.
const DefaultGateInterval = 5 * time.Second

// Gate is an outside check that must pass before each node and after it. Exactly one kind is set.
type Gate struct {
	Meta         `json:"-"`
	Description  string            `json:"description,omitzero"`
	Prometheus   *PrometheusGate   `json:"prometheus,omitempty"`
	Alertmanager *AlertmanagerGate `json:"alertmanager,omitempty"`
	Webhook      *Webhook          `json:"webhook,omitempty"`
	ServiceNow   *ServiceNowGate   `json:"serviceNow,omitempty"`
	// OpenFor is how long the gate must have been open, without a break, to let work pass.
	OpenFor  time.Duration  `json:"openFor,omitzero"`
	Interval time.Duration  `json:"interval,omitzero"`
	Secrets  WebhookSecrets `json:"-"`
}

// PrometheusGate is open while every sample of a query is a number other than zero.
type PrometheusGate struct {
	URL   string `json:"url"`
	Query string `json:"query"`
	// OpenWhenEmpty counts an empty result as open.
	OpenWhenEmpty bool `json:"openWhenEmpty,omitzero"`
}

// AlertmanagerGate is open while no alert that matches is firing, silenced ones aside.
type AlertmanagerGate struct {
	URL      string   `json:"url"`
	Matchers []string `json:"matchers,omitempty"`
	// WarmUp is how long the server must have run before its lack of alerts counts. Nil is the default.
	WarmUp *time.Duration `json:"warmUp,omitempty"`
}

// ServiceNowGate is open while the window's change request is in the state Implement.
type ServiceNowGate struct {
	URL string `json:"url"`
}

// Collection implements Definition.
func (*Gate) Collection() string { return "gates" }

// SealedPart implements Sealed.
func (g *Gate) SealedPart() any { return &g.Secrets }

// Webhook is where a signed request goes.
type Webhook struct {
	URL string `json:"url"`
}

// WebhookSecrets is the part of a webhook that is never shown.
type WebhookSecrets struct {
	// Secret signs requests as Standard Webhooks does.
	Secret  string            `json:"secret,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *OAuthClient      `json:"oauth,omitempty"`
}

// OAuthClient gets access tokens with the client credentials grant. Only its secret is never shown.
type OAuthClient struct {
	ID       string `json:"id"`
	Secret   string `json:"secret"`
	TokenURL string `json:"tokenUrl,omitzero"`
	Scope    string `json:"scope,omitzero"`
}
