// Package outbound sends HTTP requests to addresses that admins have configured.
//
// It follows no redirects, refuses link-local addresses, bounds what it reads, and signs as Standard
// Webhooks does. A URL may be a secret, so its errors name no more than the host. They also leave out
// what differs from one try to the next, so that a caller can store them without churn.
package outbound

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/oauth2"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	defaultBodyLimit = 64 << 10
	connectTimeout   = 10 * time.Second
	// bodyTimeout keeps a body that never ends from hiding a status that has already arrived.
	bodyTimeout = 10 * time.Second
)

// Request is one call. Only the context limits how long the other side may take to answer.
type Request struct {
	URL string
	// Method, if set, replaces the one that Body implies.
	Method  string
	Headers map[string]string
	// OAuth, if set, gets the token for the Authorization header.
	OAuth *maintenance.OAuthClient
	// Body is JSON, and makes the request a POST. Without one it is a GET.
	Body []byte
	// ContentType, if set, replaces application/json.
	ContentType string
	// Secret, unless empty, signs the request under ID, which must be the same on every retry.
	Secret, ID string
	// BodyLimit is how many bytes of the answer to read. The default is 64 KiB.
	BodyLimit int
}

// Client is safe for concurrent use.
type Client struct {
	http   *http.Client
	tokens *accessTokens
}

// NewClient returns a client that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
func NewClient() *Client { return newClient(CheckAddress) }

func newClient(check func(netip.Addr) error) *Client {
	guard := guard{check: check, findProxy: http.ProxyFromEnvironment}
	dialer := &net.Dialer{Timeout: connectTimeout, Control: guard.control}
	tokens := &accessTokens{byClient: map[maintenance.OAuthClient]*oauth2.Token{}}
	return &Client{tokens: tokens, http: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  guard.proxy,
			DialContext:            dialer.DialContext,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			TLSHandshakeTimeout:    connectTimeout,
			MaxIdleConnsPerHost:    16,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: 256 << 10,
		},
	}}
}

// Do sends the request once, or twice if its OAuth token is refused. Any status is a Response; an
// error is always an [*Error].
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	if request.OAuth != nil {
		return c.doWithToken(ctx, request)
	}
	return c.do(ctx, request)
}

func (c *Client) do(ctx context.Context, request Request) (*Response, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	req, err := build(ctx, request)
	if err != nil {
		return nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, describe(req.URL.Host, err)
	}
	defer resp.Body.Close()
	defer time.AfterFunc(bodyTimeout, cancel).Stop()

	limit := cmp.Or(request.BodyLimit, defaultBodyLimit)
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	return &Response{
		Host:       req.URL.Host,
		Status:     resp.StatusCode,
		Header:     resp.Header,
		Body:       body[:min(len(body), limit)],
		Partial:    err != nil || len(body) > limit,
		RetryAfter: retryAfter(resp.Header.Get("Retry-After"), time.Now()),
		secrets:    secretsOf(req.URL, request.Headers),
	}, nil
}

func build(ctx context.Context, request Request) (*http.Request, error) {
	if err := errors.Join(CheckURL(request.URL), CheckHeaders(request.Headers)); err != nil {
		return nil, &Error{Permanent: true, message: err.Error()}
	}
	method := http.MethodGet
	if request.Body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, method), request.URL,
		bytes.NewReader(request.Body))
	if err != nil {
		return nil, &Error{Permanent: true, message: "the URL is not valid", cause: err}
	}
	req.Header.Set("User-Agent", "drydock")
	if request.Body != nil {
		req.Header.Set("Content-Type", cmp.Or(request.ContentType, "application/json"))
	}
	for name, value := range request.Headers {
		req.Header.Set(name, value)
	}
	// net/http takes the Host header from this field alone.
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if request.Secret != "" {
		if err := sign(req.Header, request, time.Now()); err != nil {
			return nil, &Error{Permanent: true, message: "the signing secret is not valid", cause: err}
		}
	} else if request.ID != "" {
		req.Header.Set(standardwebhooks.HeaderWebhookID, request.ID)
	}
	return req, nil
}
