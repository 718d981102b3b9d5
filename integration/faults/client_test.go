package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// These helpers are for any goroutine. They report trouble by ending the round.

func (r *round) check(err error) {
	if err != nil {
		r.abort(err)
	}
}

func (r *round) sleep(length time.Duration) {
	select {
	case <-r.ctx.Done():
	case <-time.After(length):
	}
}

func (r *round) spawn(do func()) {
	r.stragglers.Add(1)
	go func() {
		defer r.stragglers.Add(-1)
		do()
	}()
}

// await is more patient than the harness, since a window may meet one fault after another.
func (r *round) await(what string, holds func() bool) {
	deadline := time.Now().Add(2 * harness.Patience)
	for r.ctx.Err() == nil && !holds() {
		if time.Now().After(deadline) {
			r.abort(fmt.Errorf("waited in vain for %s", what))
		}
		r.sleep(100 * time.Millisecond)
	}
}

// ask repeats a request, on any replica, until one gives a definite answer.
func (r *round) ask(method, path string, body any) harness.Response {
	return r.askAs(r.replicas[0].Token, method, path, body)
}

func (r *round) askAs(token, method, path string, body any) (response harness.Response) {
	r.await("an answer to "+method+" "+path, func() bool {
		replica := r.replicas[rand.IntN(len(r.replicas))]
		if replica.away.Load() {
			return false
		}
		ctx, cancel := context.WithTimeout(r.ctx, 20*time.Second)
		defer cancel()
		var err error
		response, err = replica.WithToken(token).Try(ctx, method, path, body)
		return err == nil && response.Status < http.StatusTooManyRequests
	})
	return response
}

func (r *round) must(method, path string, body any) harness.Response {
	return r.mustAs(r.replicas[0].Token, method, path, body)
}

func (r *round) mustAs(token, method, path string, body any) harness.Response {
	response := r.askAs(token, method, path, body)
	if response.Status != http.StatusOK {
		r.abort(fmt.Errorf("%s %s: %s", method, path, response))
	}
	return response
}

// revision is that of the cluster's latest write.
func (r *round) revision() int64 {
	revision, err := r.pool.Cluster.Revision(r.ctx)
	r.check(err)
	return revision
}

// events lists those of a window, oldest first.
func (r *round) events(window string) harness.Response {
	return r.must(http.MethodGet, "/v1/events?pageSize=1000&orderBy=time&filter=window%3D%22"+window+"%22", nil)
}

// owner returns the replica that has the cluster.
func (r *round) owner() *replica {
	owner := r.replicas[0]
	r.await("a replica to own the cluster", func() bool {
		for _, owner = range r.replicas {
			if clustersOwned(r.ctx, owner.Server) > 0 {
				return true
			}
		}
		return false
	})
	return owner
}

var ownedMetric = regexp.MustCompile(`(?m)^drydock_clusters_owned (\d+)$`)

// clustersOwned is zero for a replica that does not answer.
func clustersOwned(ctx context.Context, server *harness.Server) (n int) {
	response, _ := server.Try(ctx, http.MethodGet, "/metrics", nil)
	if match := ownedMetric.FindSubmatch(response.Body); match != nil {
		n, _ = strconv.Atoi(string(match[1]))
	}
	return n
}
