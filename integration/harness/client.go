package harness

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// Object is a JSON object.
type Object = map[string]any

// Client calls the REST API. A body is sent as it is if it is a string or bytes, and as JSON otherwise.
type Client struct {
	// URL is the scheme, host and port.
	URL string
	// Token is the bearer token, if any.
	Token string
	// HTTP follows no redirects.
	HTTP *http.Client

	t testing.TB
	// alive ends a wait early when there is no server left to wait for.
	alive func() error
}

// Response is a complete answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Get returns the value at a gjson path, such as "state" or "tasks.#.node".
func (r Response) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// Strings returns the array at a gjson path.
func (r Response) Strings(path string) []string {
	var values []string
	for _, value := range r.Get(path).Array() {
		values = append(values, value.String())
	}
	return values
}

func (r Response) String() string { return fmt.Sprintf("%d %s", r.Status, r.Body) }

func newClient(t testing.TB, addr, token string, trust *tls.Config) *Client {
	scheme := "http://"
	if trust != nil {
		scheme = "https://"
	}
	return &Client{URL: scheme + addr, Token: token, t: t, alive: func() error { return nil }, HTTP: &http.Client{
		Transport:     &http.Transport{TLSClientConfig: trust},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// WithToken returns a client that sends another token, or none.
func (c *Client) WithToken(token string) *Client {
	other := *c
	other.Token = token
	return &other
}

// For returns a client that fails t instead, for use in a subtest.
func (c *Client) For(t testing.TB) *Client {
	other := *c
	other.t = t
	return &other
}

// Try makes a call without failing the test, so any goroutine may use it.
func (c *Client) Try(ctx context.Context, method, path string, body any) (Response, error) {
	payload, err := encode(body)
	if err != nil {
		return Response{}, err
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(payload))
	if err != nil {
		return Response{}, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: text}, err
}

// Do makes a call, and returns the answer whatever its status.
func (c *Client) Do(method, path string, body any) (resp Response) {
	c.t.Helper()
	patiently(c.t, func(ctx context.Context) (err error) {
		resp, err = c.Try(ctx, method, path, body)
		return err
	})
	return resp
}

// Expect makes a call, and fails the test unless the answer has this status.
func (c *Client) Expect(status int, method, path string, body any) Response {
	c.t.Helper()
	resp := c.Do(method, path, body)
	if resp.Status != status {
		c.t.Fatalf("%s %s: want status %d, got %s", method, path, status, resp)
	}
	return resp
}

// Get makes a call that must succeed.
func (c *Client) Get(path string) Response {
	c.t.Helper()
	return c.Expect(http.StatusOK, http.MethodGet, path, nil)
}

// Post makes a call that must succeed.
func (c *Client) Post(path string, body any) Response {
	c.t.Helper()
	return c.Expect(http.StatusOK, http.MethodPost, path, body)
}

// Patch makes a call that must succeed.
func (c *Client) Patch(path string, body any) Response {
	c.t.Helper()
	return c.Expect(http.StatusOK, http.MethodPatch, path, body)
}

// Delete makes a call that must succeed.
func (c *Client) Delete(path string) Response {
	c.t.Helper()
	return c.Expect(http.StatusOK, http.MethodDelete, path, nil)
}

// Await gets path until the value at the gjson path field is want, or is an array that holds want.
func (c *Client) Await(path, field, want string) Response {
	c.t.Helper()
	return c.AwaitFunc(path, fmt.Sprintf("%s = %s", field, want), func(r Response) bool {
		return slices.Contains(r.Strings(field), want)
	})
}

// AwaitFunc gets path until it succeeds with an answer for which holds is true.
func (c *Client) AwaitFunc(path, what string, holds func(Response) bool) (resp Response) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	defer cancel()
	Eventually(c.t, func() (err error) {
		Must(c.t, c.alive())
		resp, err = c.Try(ctx, http.MethodGet, path, nil)
		if err == nil && (resp.Status != http.StatusOK || !holds(resp)) {
			return fmt.Errorf("GET %s: want %s, got %s", path, what, resp)
		}
		return err
	})
	return resp
}

func encode(body any) ([]byte, error) {
	switch b := body.(type) {
	case nil:
		return nil, nil
	case string:
		return []byte(b), nil
	case []byte:
		return b, nil
	default:
		return json.Marshal(b)
	}
}
