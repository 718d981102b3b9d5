//go:build realnode

// Package realnode_test runs Drydock against a real kubelet, in the guest of package guest.
//
// A boot costs a minute, so the tests take turns on one guest. A test that passes leaves it Ready and
// empty, and one that fails has it replaced.
package realnode_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// startTimeout allows for installing QEMU and building the guest's disk.
const startTimeout = 20 * time.Minute

var shared struct {
	cluster *harness.Cluster
	guest   *guest.Guest
	// startErr spares the later tests a wait for a guest that cannot start.
	startErr error
}

func TestMain(m *testing.M) {
	code := harness.Main(m)
	if err := stopShared(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = max(code, 1)
	}
	os.Exit(code)
}

// borrowGuest returns the guest and its cluster, starting them if need be.
func borrowGuest(t *testing.T) (*harness.Cluster, *guest.Guest) {
	t.Helper()
	if shared.guest == nil && shared.startErr == nil {
		shared.startErr = startShared(t)
	}
	harness.Must(t, shared.startErr)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(shared.guest.Logs())
			harness.Must(t, stopShared())
		}
	})
	return shared.cluster, shared.guest
}

func startShared(t *testing.T) error {
	ctx, cancel := context.WithTimeout(t.Context(), startTimeout)
	defer cancel()
	database, err := url.Parse(pgtest.URL(t))
	if err != nil {
		return err
	}
	databasePort, err := strconv.Atoi(database.Port())
	if err != nil {
		return err
	}
	shared.cluster, err = harness.StartCluster(harness.ClusterOptions{Options: controlplane.Options{
		Name: "real", NoticeDeadNodes: true, APIServerArgs: []string{"--kubelet-preferred-address-types=InternalIP"},
	}})
	if err != nil {
		return err
	}
	began := time.Now()
	if shared.guest, err = guest.Start(ctx, shared.cluster.ControlPlane, databasePort); err != nil {
		return err
	}
	t.Logf("the guest was Ready after %s", time.Since(began).Round(time.Second))
	return nil
}

func stopShared() (err error) {
	if shared.guest != nil {
		err = shared.guest.Stop()
	}
	if shared.cluster != nil {
		err = errors.Join(err, shared.cluster.Err(), shared.cluster.Stop())
	}
	shared.cluster, shared.guest = nil, nil
	return err
}
