package store_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/vault"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func open(t *testing.T, url string, key byte) (*store.Store, error) {
	s, err := store.Open(t.Context(), store.Options{URL: url, Key: bytes.Repeat([]byte{key}, 32)})
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func TestReplicasThatStartTogetherShareOneInstallation(t *testing.T) {
	url := pgtest.URL(t)
	installations := make([]string, 4)
	var group sync.WaitGroup
	for i := range installations {
		group.Go(func() {
			s, err := open(t, url, 1)
			if err != nil {
				t.Error(err)
				return
			}
			installations[i] = s.Installation()
		})
	}
	group.Wait()
	for _, id := range installations {
		if id == "" || id != installations[0] {
			t.Fatalf("the installations are %q", installations)
		}
	}
	if _, err := open(t, url, 2); !errors.Is(err, vault.ErrWrongKey) {
		t.Errorf("another key gave %v", err)
	}
}

func TestAPoolTooSmallToMigrateIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	_, err := open(t, url+"&pool_max_conns=1", 1)
	if err == nil || !strings.Contains(err.Error(), "pool_max_conns in the database URL is 1, and must be at least 2") {
		t.Errorf("one connection gave %v", err)
	}
	if _, err := open(t, url+"&pool_max_conns=2", 1); err != nil {
		t.Errorf("two connections gave %v", err)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	running, err := open(t, url, 1)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)")
	if err != nil {
		t.Fatal(err)
	}
	_, err = open(t, url, 1)
	for _, err := range []error{err, running.Ready(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "schema version 99999") {
			t.Errorf("got %v", err)
		}
	}
}
