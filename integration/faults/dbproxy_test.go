package faults_test

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// dbProxy stands between one replica and Postgres.
type dbProxy struct {
	// url leads to the database through the proxy.
	url string
	// flow is locked to hold up all traffic without a sign to either side, as a partition does.
	flow sync.RWMutex
	// loseCommit has the next write transaction committed and its connection closed before the answer.
	loseCommit atomic.Bool
	// lost counts those.
	lost atomic.Int64
}

func newDBProxy(t testing.TB, databaseURL string) *dbProxy {
	address, err := url.Parse(databaseURL)
	harness.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	target, query := address.Host, address.Query()
	query.Set("sslmode", "disable")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()
	p := &dbProxy{url: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *dbProxy) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		p.copy(server, client, func([]byte) bool { return false })
		_ = server.Close()
	}()
	wrote := false
	// These are the tags with which Postgres completes a statement.
	p.copy(client, server, func(data []byte) bool {
		wrote = wrote || bytes.Contains(data, []byte("UPDATE 1\x00"))
		if !bytes.Contains(data, []byte("COMMIT\x00")) {
			return false
		}
		lose := wrote && p.loseCommit.CompareAndSwap(true, false)
		if wrote = false; lose {
			p.lost.Add(1)
		}
		return lose
	})
}

func (p *dbProxy) copy(to, from net.Conn, drop func([]byte) bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.flow.RLock()
		data := buffer[:n]
		p.flow.RUnlock()
		if err != nil || drop(data) {
			return
		}
		if _, err := to.Write(data); err != nil {
			return
		}
	}
}
