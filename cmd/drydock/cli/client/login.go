package client

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/drydock-k8s/drydock/server/web"
)

const (
	loginTimeout = 10 * time.Minute
	httpTimeout  = time.Minute
)

// Person is who signs in.
type Person struct {
	// Show gives them the address to open in a browser.
	Show func(address string)
	// In has the address at which their browser ended, if it is on another machine. Out is for corrections.
	In  io.Reader
	Out io.Writer
}

// Login has a person sign in through the service's identity provider, and returns their token.
func Login(ctx context.Context, to Context, person Person) (string, error) {
	base, httpClient, err := to.overHTTP()
	if err != nil {
		return "", Invalid(err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	config := oauth2.Config{
		ClientID: "drydock-cli", RedirectURL: "http://" + listener.Addr().String() + "/",
		Endpoint: oauth2.Endpoint{
			AuthURL: base + web.AuthorizePath, TokenURL: base + web.TokenPath, AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	verifier := oauth2.GenerateVerifier()
	back := browserReturn{state: rand.Text(), answers: make(chan url.Values, 1)}
	address := config.AuthCodeURL(back.state, oauth2.S256ChallengeOption(verifier))
	if err := checkOffered(ctx, httpClient, base, address); err != nil {
		return "", err
	}
	server := &http.Server{Handler: back, ReadHeaderTimeout: httpTimeout}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	person.Show(address)
	go back.readPasted(person)

	code, err := back.await(ctx)
	if err != nil {
		return "", err
	}
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, httpClient), code,
		oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorDescription != "" {
		return "", Exit(ExitDenied, "%s", refusal.ErrorDescription)
	}
	if err != nil {
		return "", Exit(ExitUnreachable, "no token from %s: %w", base, err)
	}
	return token.AccessToken, nil
}

// Logout ends the context's login at the service.
func Logout(ctx context.Context, to Context) error {
	base, httpClient, err := to.overHTTP()
	if err != nil {
		return Invalid(err)
	}
	status, err := sendForm(ctx, httpClient, http.MethodPost, base+web.RevokePath, url.Values{"token": {to.Token}})
	if err == nil && status != http.StatusOK && status != http.StatusNotFound {
		return fmt.Errorf("%s answered %d %s", base, status, http.StatusText(status))
	}
	return err
}

// checkOffered spares the person a browser that could only show an error.
func checkOffered(ctx context.Context, httpClient *http.Client, base, address string) error {
	status, err := sendForm(ctx, httpClient, http.MethodGet, address, nil)
	if status == http.StatusNotFound {
		return Exit(ExitConflict, "%s has no single sign-on; save a token with drydock context set", base)
	}
	return err
}

func sendForm(ctx context.Context, httpClient *http.Client, method, address string, form url.Values) (int, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := httpClient.Do(request)
	if err != nil {
		return 0, Exit(ExitUnreachable, "no answer from %s; check --server, and its http:// or https:// (%w)",
			request.URL.Host, cmp.Or(errors.Unwrap(err), err))
	}
	return answer.StatusCode, answer.Body.Close()
}

func (c Context) overHTTP() (base string, _ *http.Client, _ error) {
	address, config, err := c.endpoint()
	if err != nil {
		return "", nil, err
	}
	return address.String(), &http.Client{
		Timeout:       httpTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// browserReturn takes the first answer that belongs to this sign-in, from the browser or as pasted.
type browserReturn struct {
	state   string
	answers chan url.Values
}

func (b browserReturn) belongs(query url.Values) bool {
	return query.Get("state") == b.state && (query.Has("code") || query.Has("error"))
}

func (b browserReturn) take(query url.Values) {
	select {
	case b.answers <- query:
	default:
	}
}

func (b browserReturn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !b.belongs(r.URL.Query()) {
		http.Error(w, "This is not the sign-in that drydock login is waiting for.", http.StatusBadRequest)
		return
	}
	// The command may end at once, so the whole page has to be out first.
	const text = "Close this tab, and go back to the terminal.\n"
	w.Header().Set("Content-Length", fmt.Sprint(len(text)))
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
	b.take(r.URL.Query())
}

func (b browserReturn) readPasted(person Person) {
	for lines := bufio.NewScanner(person.In); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		_, text, _ := strings.Cut(line, "?")
		if query, _ := url.ParseQuery(text); b.belongs(query) {
			b.take(query)
			return
		}
		if line != "" {
			fmt.Fprintln(person.Out, "That is not it. Paste the whole address, which begins http://127.0.0.1.")
		}
	}
}

func (b browserReturn) await(ctx context.Context) (code string, err error) {
	select {
	case <-ctx.Done():
		return "", codedError{ctx.Err(), ExitInterrupted}
	case <-time.After(loginTimeout):
		return "", Exit(ExitDenied, "nobody signed in within %.0f minutes", loginTimeout.Minutes())
	case query := <-b.answers:
		if query.Has("error") {
			return "", Exit(ExitDenied, "%s", query.Get("error"))
		}
		return query.Get("code"), nil
	}
}
