package outbound

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Nothing here is dialled: these are the checks alone.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"169.254.0.1": true, "169.254.255.255": true, "::ffff:169.254.7.7": true, "64:ff9b::169.254.7.7": true,
		"fe80::1": true, "fe80::1%eth0": true, "febf::1": true, "ff02::1": true, "224.0.0.251": true,
		"169.253.255.255": false, "169.255.0.0": false, "127.0.0.1": false, "10.0.0.1": false, "::1": false,
		"::ffff:192.0.2.1": false, "64:ff9b::192.0.2.1": false, "2001:db8::1": false,
	} {
		addr := netip.MustParseAddr(text)
		target := netip.AddrPortFrom(addr, 443).String()
		for name, err := range map[string]error{
			"CheckAddress": CheckAddress(addr),
			"control":      guard{check: CheckAddress}.control("tcp", target, nil),
			"CheckURL":     CheckURL((&url.URL{Scheme: "https", Host: target}).String()),
		} {
			if (err != nil) != refused {
				t.Errorf("%s(%s) = %v, want refused = %v", name, text, err, refused)
			}
		}
	}
}

func refuseAll(netip.Addr) error { return ErrLinkLocal }

func TestTheCheckSeesWhatANameResolvesTo(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	_, err := newClient(refuseAll).Do(t.Context(), Request{URL: byName})
	if !IsPermanent(err) || !errors.Is(err, ErrLinkLocal) || calls.Load() != 0 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}

	proxied := guard{
		check: refuseAll, findProxy: func(*http.Request) (*url.URL, error) { return url.Parse(server.URL) },
	}
	if _, err := proxied.proxy(httptest.NewRequestWithContext(t.Context(), http.MethodGet, byName,
		nil)); !errors.Is(err, ErrLinkLocal) {
		t.Errorf("through a proxy: %v", err)
	}
}

func TestErrorsNameTheCauseAndOnlyTheHost(t *testing.T) {
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()

	for want, base := range map[string]string{
		"its certificate is signed by an unknown authority": untrusted.URL,
		"it does not speak TLS": strings.Replace(serve(http.NotFound), "http:", "https:",
			1),
		"the connection ended without a valid answer": serve(func(http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		}),
		"no answer in time": serve(func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
		}),
	} {
		ctx, cancel := t.Context(), func() {}
		if want == "no answer in time" {
			ctx, cancel = context.WithTimeout(ctx, 50*time.Millisecond)
		}
		scheme, host, _ := strings.Cut(base, "://")
		_, err := NewClient().Do(ctx, Request{URL: scheme + "://user:password@" + host + "/secret?key=secret"})
		cancel()
		if want = "cannot reach " + host + ": " + want; err == nil || err.Error() != want || IsPermanent(err) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnswersAreBoundedAndHideCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w,
			r.Host+" "+r.RequestURI+" "+r.Header.Get("Authorization")+" \x00\xff"+strings.Repeat("x", 1<<20))
	}))
	defer server.Close()
	answer, err := NewClient().Do(t.Context(), Request{
		URL:     server.URL + "/hooks/0123456789abcdef?key=query-secret",
		Headers: map[string]string{"Authorization": "Bearer header-secret", "host": "vhost"},
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(answer.Body) != defaultBodyLimit || !answer.Partial {
		t.Errorf("read %d bytes, partial = %v", len(answer.Body), answer.Partial)
	}
	const want = "vhost /hooks/[hidden]?key=[hidden] Bearer [hidden] \uFFFD\uFFFDxx…"
	if got := answer.Excerpt(len([]rune(want))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 9, 2, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "99999999999999999999": 0, "120": 2 * time.Minute,
		"Sat, 09 Jan 2027 02:00:30 GMT": 30 * time.Second, "Sat, 09 Jan 2027 01:00:00 GMT": 0,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func TestChecksNameTheCauseAndRepeatNoSecret(t *testing.T) {
	header := func(name, value string) error { return CheckHeaders(map[string]string{name: value}) }
	for _, tc := range []struct {
		err  error
		want string
	}{
		{CheckURL("https://u:hush@ops.example:8443/a?b=c"), ""},
		{CheckURL(""), "is required"},
		{CheckURL("ops.example/hush"), "must begin with"},
		{CheckURL("ftp://ops.example/hush"), "must begin with"},
		{CheckURL("https:///hush"), "names no host"},
		{CheckURL("https://ops.example/hush\n"), "white space"},
		{CheckURL("https://ops.example/hush%zz"), "malformed"},
		{CheckURL("https://ops.example:70000/hush"), "port"},
		{CheckSecret(NewSecret()), ""},
		{CheckSecret("hush"), "whsec_"},
		{CheckSecret("whsec_hush"), "16 to 256 bytes"},
		{CheckSecret("whsec_" + strings.Repeat("hush!", 8)), "base64"},
		{header("X-Api-Key", "hush"), ""},
		{header("X-Api-Key", "hush\r\nX-Other: 1"), "line break"},
		{header("X-Api-Key: hush", ""), "header name"},
		{header("Webhook-Signature", "hush"), "set by Drydock"},
		{CheckHeaders(map[string]string{"x-a": "hush", "X-A": "hush"}), "twice"},
	} {
		if tc.err == nil && tc.want == "" {
			continue
		}
		if tc.err == nil || tc.want == "" || !strings.Contains(tc.err.Error(), tc.want) ||
			strings.Contains(tc.err.Error(), "hush") {
			t.Errorf("got %v, want %q", tc.err, tc.want)
		}
	}
}
