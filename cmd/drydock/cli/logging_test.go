package cli

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"k8s.io/klog/v2"
)

// serveUntilItLogs runs drydock serve as far as the choice of its log.
func serveUntilItLogs(t *testing.T, log io.Writer, flags ...string) {
	t.Helper()
	root := newRootCommand()
	root.SetErr(log)
	root.SetArgs(append([]string{
		"serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir(), "--tls-cert=a.pem",
	}, flags...))
	if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), "--tls-key") {
		t.Fatalf("got %v, want an error about --tls-key", err)
	}
}

func TestClientGoFollowsTheChosenLog(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	informer := klog.Background().WithValues("type", "Pod")

	// The race detector fails the test if choosing the log writes what this reads.
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	running.Go(func() {
		for ctx.Err() == nil {
			klog.Background().V(9).Info("running")
		}
	})
	var log bytes.Buffer
	serveUntilItLogs(t, &log, "--log-format=json")
	stop()
	running.Wait()

	informer.Info("watch ended", "items", 0)
	informer.V(2).Info("caches populated")
	if got := log.String(); !strings.Contains(got, `"msg":"watch ended","type":"Pod","items":0}`) ||
		strings.Contains(got, "caches populated") {
		t.Errorf("at level info, the log has:\n%s", got)
	}

	log.Reset()
	serveUntilItLogs(t, &log, "--log-level=debug")
	informer.V(2).Info("caches populated")
	if got := log.String(); !strings.Contains(got, `msg="caches populated" type=Pod`) {
		t.Errorf("at level debug, the log has:\n%s", got)
	}
}
