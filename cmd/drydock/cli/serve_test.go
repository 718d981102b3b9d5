package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

func TestServeKeepsItsDataAndSpeaksBothProtocolsOverTLS(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// It is only here for its certificate, and a client that trusts it.
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	check(err)
	dir := t.TempDir()
	pair := filepath.Join(dir, "pair.pem")
	check(os.WriteFile(pair, append(pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw,
	}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	var token string
	for _, want := range []int{http.StatusOK, http.StatusConflict} {
		ctx, stop := context.WithCancel(t.Context())
		ready, ended := make(chan Serving, 1), make(chan error, 1)
		go func() {
			ended <- Serve(ctx, ServeOptions{
				Listen: "127.0.0.1:0", DataDir: filepath.Join(dir, "data"), TLSCert: pair, TLSKey: pair,
				Log: slog.New(slog.DiscardHandler), Ready: func(s Serving) { ready <- s },
			})
		}()
		var serving Serving
		select {
		case serving = <-ready:
		case err := <-ended:
			t.Fatal(err)
		}
		token = cmp.Or(token, serving.AdminToken)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, serving.URL+"/v1/actions?actionId=patch",
			strings.NewReader(`{"webhook": {"url": "https://ops.example"}}`))
		check(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := issuer.Client().Do(request)
		check(err)
		check(response.Body.Close())
		if response.StatusCode != want {
			t.Errorf("got %s, want %d", response.Status, want)
		}
		roots := x509.NewCertPool()
		roots.AddCert(issuer.Certificate())
		conn, err := grpc.NewClient(serving.Address,
			grpc.WithTransportCredentials(credentials.NewClientTLSFromCert(roots, "")))
		check(err)
		_, err = health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{})
		check(errors.Join(err, conn.Close()))
		stop()
		check(<-ended)
	}
}

func TestReplicasSharingADirectoryAgreeOnSecrets(t *testing.T) {
	dir, seen := t.TempDir(), make([]string, 8)
	var group sync.WaitGroup
	for i := range seen {
		group.Go(func() {
			token, key, err := (&ServeOptions{DataDir: dir, Log: slog.New(slog.DiscardHandler)}).secrets()
			if err != nil {
				t.Error(err)
			}
			seen[i] = token + string(key)
		})
	}
	group.Wait()
	if len(slices.Compact(seen)) != 1 {
		t.Error("the replicas have different secrets")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	for setting, want := range map[string]string{
		"LEASE_DURATION=soon": "DRYDOCK_LEASE_DURATION", "CONTEXT=east": "--kubeconfig", "TLS_CERT=a.pem": "--tls-key",
		"EXTERNAL_URL=drydock.example": "--external-url",
		"ENCRYPTION_KEY=c2hvcnQ=":      "32 bytes", "LOG_FORMAT=xml": "--log-format",
	} {
		t.Run(setting, func(t *testing.T) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv("DRYDOCK_"+name, value)
			root := newRootCommand()
			root.SetErr(io.Discard)
			root.SetArgs([]string{"serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir()})
			if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error about %s", err, want)
			}
		})
	}
}
