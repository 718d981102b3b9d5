package integration_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

const idTokenLife = 5 * time.Second

// signInScene is Drydock behind nginx, as the manual sets that up, with Dex as its issuer. Dex signs in
// whoever comes as one user, in the group authors.
type signInScene struct {
	t      *testing.T
	server *harness.Server
	// site is the proxy's URL, and certificate the file to trust it by.
	site, certificate string
	transport         http.RoundTripper
}

// newSignInScene takes the time for which Dex forgives a second use of a refresh token.
func newSignInScene(t *testing.T, reuse time.Duration) *signInScene {
	t.Parallel()
	dir, proxy, issuer := t.TempDir(), freeAddress(t), freeAddress(t)
	s := &signInScene{t: t, site: "https://" + proxy, certificate: filepath.Join(dir, "pair.pem")}
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(s.certificate, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	s.transport = donor.Client().Transport

	s.serve(dir, "http://"+issuer+"/keys", "dex", fmt.Sprintf(`
issuer: http://%[1]s
web: {http: %[1]q}
storage: {type: memory}
oauth2: {skipApprovalScreen: true}
expiry: {idTokens: %[3]s, refreshTokens: {reuseInterval: %[4]s}}
connectors: [{type: mockCallback, id: anyone, name: Anyone}]
staticClients: [{id: drydock, name: Drydock, secret: the-secret, redirectURIs: ["%[2]s/signin/callback"]}]
`, issuer, s.site, idTokenLife, reuse), "serve")
	s.server = harness.StartServer(t, harness.ServerOptions{Args: argv("--oidc-client-id drydock " +
		"--oidc-client-secret the-secret --oidc-username-claim email --oidc-role authors=operator " +
		"--oidc-issuer http://" + issuer)})

	manual, err := os.ReadFile(harness.RepositoryFile(t, "docs/deploying.md"))
	harness.Must(t, err)
	site := strings.NewReplacer("listen 443", "listen "+proxy, "127.0.0.1:8080", s.server.Addr,
		"/etc/ssl/drydock.crt", s.certificate, "/etc/ssl/drydock.key", s.certificate,
	).Replace(regexp.MustCompile("(?s)```nginx[^\n]*\n(.*?)```").FindStringSubmatch(string(manual))[1])
	s.serve(dir, s.site+"/readyz", "nginx", `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
uwsgi_temp_path temp; scgi_temp_path temp;
`+site+"}", "-p", dir, "-c")
	return s
}

func freeAddress(t *testing.T) string {
	port, err := process.FreePort()
	harness.Must(t, err)
	return process.Loopback(port)
}

// serve runs a program with the path of its configuration as the last argument, until a URL answers.
func (s *signInScene) serve(dir, ready, name, config string, args ...string) {
	t := s.t
	program, err := programs.Path(t.Context(), name)
	harness.Must(t, err)
	path := filepath.Join(dir, name+".conf")
	harness.Must(t, os.WriteFile(path, []byte(config), 0o600))
	var log strings.Builder
	cmd := exec.Command(program, append(args, path)...)
	cmd.Stdout, cmd.Stderr = &log, &log
	child, err := process.Start(cmd, syscall.SIGKILL)
	harness.Must(t, err)
	t.Cleanup(func() {
		if child.Kill(); t.Failed() {
			t.Logf("%s wrote:\n%s", name, process.LastLines(log.String(), 30))
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	harness.Must(t, child.Await(ctx, func(context.Context) error {
		_, err := s.follow(ready, "")
		return err
	}))
}

// follow is a new browser's visit. It stops short of an address with the prefix, and returns that.
func (s *signInScene) follow(address, unreachable string) (stoppedAt string, err error) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Transport: s.transport, Timeout: harness.Patience}
	browser.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if unreachable != "" && strings.HasPrefix(next.URL.String(), unreachable) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	answer, err := browser.Get(address)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	if text, _ := io.ReadAll(answer.Body); answer.StatusCode >= 400 {
		return "", fmt.Errorf("%s answered %s: %s", answer.Request.URL, answer.Status, text)
	}
	return answer.Header.Get("Location"), nil
}

// login runs drydock login. It tries again if the machine stalled for the whole life of an ID token.
func (s *signInScene) login(u userShell, pasting bool, args ...string) (output string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		keyboard, keys, err := os.Pipe()
		harness.Must(s.t, err)
		defer keyboard.Close()
		defer keys.Close()
		u.terminal = keyboard
		job := u.start(argv("login --no-browser", args...))
		address := regexp.MustCompile(`https://\S+`).FindString(job.await("Paste"))
		if pasting {
			_, query, _ := strings.Cut(address, "redirect_uri=http%3A%2F%2F127.0.0.1%3A")
			port, _, _ := strings.Cut(query, "%")
			var last string
			last, err = s.follow(address, "http://127.0.0.1:"+port+"/")
			fmt.Fprintf(keys, "http://127.0.0.1:%s/?code=x&state=another\n %s\r\n", port, last)
		} else {
			_, err = s.follow(address, "")
		}
		harness.Must(s.t, err)
		<-job.done
		if output = job.output(); !job.cmd.ProcessState.Success() {
			return fmt.Errorf("drydock login failed:\n%s", output)
		}
		return nil
	})
	return output
}

// outliveIDToken waits for the one thing that only time brings about.
func outliveIDToken() { time.Sleep(idTokenLife + time.Second) }

func TestLoginWithDexBehindAProxy(t *testing.T) {
	s := newSignInScene(t, 0)
	first, second := newUserShell(t), newUserShell(t)
	connection := argv("--server "+s.site+" --ca-file", s.certificate)
	first.run(0, argv("context set prod --token "+s.server.Token, connection...))
	if output := s.login(first, false); !containsAll(output,
		[]string{"context 127.0.0.1 saved", "oidc:kilgore@kilgore.trout", "OPERATOR"}) {
		t.Errorf("drydock login wrote:\n%s", output)
	}
	first.run(0, argv("whoami --context prod"), "ADMIN")
	first.run(2, argv("logout --context prod"), "has no login")

	// Dex takes each refresh token once, so the second renewal shows that the next one was stored.
	outliveIDToken()
	first.run(0, argv("whoami"), "kilgore")
	s.server.Restart()
	outliveIDToken()
	first.run(0, argv("whoami"), "kilgore")

	// Dex keeps one refresh token for a user, so another login leaves the first to expire.
	if output := s.login(second, true, append(connection, "--context", "work")...); !containsAll(output,
		[]string{"That is not it", "context work saved"}) {
		t.Errorf("drydock login wrote:\n%s", output)
	}
	outliveIDToken()
	first.run(4, argv("whoami"), "sign in again")
	second.run(0, argv("whoami"), "kilgore")

	saved, err := os.ReadFile(second.config)
	harness.Must(t, err)
	token := regexp.MustCompile(`drydock-login_\w+`).FindString(string(saved))
	second.run(0, argv("logout"), "signed out")
	second.run(4, argv("whoami"), "drydock login")
	second.run(4, argv("whoami --token", token), "sign in again")
	if strings.Contains(s.server.Log(), token) {
		t.Error("the log has a login's token")
	}

	s.server.Stop()
	s.server.Options.Args = nil
	s.server.Start()
	second.run(5, argv("login"), "has no single sign-on")
}

func TestPagesStayLiveBehindAProxyAndAcrossARestart(t *testing.T) {
	// The server may be killed between getting a refresh token and storing it.
	s := newSignInScene(t, time.Hour)
	b := newTab(t, s.site)
	// A failed stream or page is what a restart looks like, and a stall can outlast an ID token.
	for _, words := range []string{"status of 50", "status of 401", "net::ERR_"} {
		b.tolerate(words)
	}
	harness.Eventually(t, func() error {
		b.open("/signin/oidc?next=/clusters")
		if page := b.run("return document.body.textContent"); !strings.Contains(page, "oidc:kilgore") {
			return fmt.Errorf("not signed in: %s", page)
		}
		return nil
	})
	b.awaitLive()
	b.await(`location.origin === %s && !document.cookie.includes("session")`, s.site)
	b.run("window.unbroken = true")

	outliveIDToken()
	kubeconfig, err := os.ReadFile(harness.SharedCluster(t, "east").KubeconfigPath())
	harness.Must(t, err)
	s.server.Post("/v1/clusters?clusterId=east",
		object{"kubeconfig": string(kubeconfig), "labels": object{"restart": "before"}, "paused": true})
	b.sees("#main", "restart=before")

	s.server.Kill()
	b.sees("#pulse", "Reconnecting")
	s.server.Start()
	b.awaitLive()
	s.server.Patch("/v1/clusters/east", object{"labels": object{"restart": "after"}})
	b.sees("#main", "restart=after")
	b.await("window.unbroken")

	// The form was drawn before the restart.
	b.click(`[action="/signout"] button`)
	b.sees("#signin")

	// The browser hides the cookie's attributes, so they are read from the proxy's answer.
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.site+"/signin",
		strings.NewReader("token="+s.server.Token))
	harness.Must(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := s.transport.RoundTrip(request)
	harness.Must(t, err)
	defer answer.Body.Close()
	if c := answer.Cookies(); len(c) != 1 || c[0].Name != "__Host-drydock-session" || !c[0].Secure || !c[0].HttpOnly {
		t.Errorf("the cookies are %v", c)
	}
}
