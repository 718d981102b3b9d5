package faults_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

// fault is one kind. inject returns once it has struck and has been lifted.
type fault struct {
	name   string
	inject func(*round, *rand.Rand)
	// stalls marks a kind that could keep all work from moving if it came again and again.
	stalls bool
}

// These lanes run side by side, so faults of different lanes overlap.
var (
	processFaults = []fault{
		{"kill -9", alone(kill), true},
		{"SIGTERM", alone(terminate), true},
		{"SIGSTOP past the lease", alone(freeze), true},
		{"Postgres crashes", alone(restartPostgres), true},
		{"Postgres is cut off", alone(cutOffPostgres), true},
		{"a commit loses its answer", loseCommit, false},
	}
	apiFaults = []fault{
		{"the API server is down", apiDown, true},
		{"the API server is slow", apiSlow, false},
		{"the API server throttles", apiThrottles, false},
		{"a write loses its answer", loseWrite, false},
		{"a write arrives late", delayWrite, false},
		{"a watch expires", expireWatch, true},
		{"credentials rotate", rotate, true},
	}
	hookFaults = []fault{{"a hook hangs", hookHangs, false}, {"a hook answers twice", hookAnswersTwice, false}}
	cancels    = []fault{cancelAt("PLANNED"), cancelAt("DRAINING"), cancelAt("MAINTAINING"), cancelAt("VERIFYING")}
)

// alone is for a fault that needs the replicas and Postgres to itself.
func alone(inject func(*round, *rand.Rand)) func(*round, *rand.Rand) {
	return func(r *round, random *rand.Rand) {
		r.processes.Lock()
		defer r.processes.Unlock()
		if r.ctx.Err() == nil {
			inject(r, random)
		}
	}
}

// restart tries again, as a supervisor would, if the replica gave up over a commit that lost its answer.
func (r *round) restart(replica *replica) {
	for {
		lost := replica.database.lost.Load()
		err := replica.TryStart()
		if err == nil || replica.database.lost.Load() == lost {
			r.check(err)
			return
		}
		r.t.Logf("a replica is started again: %.60s", err)
	}
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}

func kill(r *round, _ *rand.Rand) {
	victim := r.owner()
	victim.Kill()
	r.restart(victim)
}

func terminate(r *round, _ *rand.Rand) {
	victim := r.owner()
	victim.Stop()
	r.restart(victim)
}

// freeze thaws the owner while its successor is at work.
func freeze(r *round, random *rand.Rand) {
	victim := r.owner()
	victim.away.Store(true)
	victim.Signal(syscall.SIGSTOP)
	r.sleep(*lease + upTo(random, time.Second))
	victim.Signal(syscall.SIGCONT)
	victim.away.Store(false)
}

func restartPostgres(r *round, _ *rand.Rand) {
	r.check(r.postgres.Crash())
	r.check(r.postgres.Restart(r.ctx))
}

// cutOffPostgres ends before the lease does, or after.
func cutOffPostgres(r *round, random *rand.Rand) {
	victim := r.owner()
	victim.away.Store(true)
	victim.database.flow.Lock()
	r.sleep(*lease/2 + upTo(random, *lease))
	victim.database.flow.Unlock()
	victim.away.Store(false)
}

func loseCommit(r *round, _ *rand.Rand) {
	for _, replica := range r.replicas {
		replica.database.loseCommit.Store(true)
		defer replica.database.loseCommit.Store(false)
	}
	r.await("a commit", func() bool {
		return slices.ContainsFunc(r.replicas, func(replica *replica) bool {
			return !replica.database.loseCommit.Load()
		})
	})
}

// misbehave keeps up a mischief until it has struck, and for a while longer.
func (r *round) misbehave(longer time.Duration, picks func(*http.Request) bool, cut bool, do http.HandlerFunc) {
	var struck atomic.Bool
	r.api.mischief.Store(new(mischief(func(w http.ResponseWriter, request *http.Request) bool {
		if !picks(request) || struck.Swap(true) && longer == 0 {
			return false
		}
		do(w, request)
		return true
	})))
	defer r.api.mischief.Store(nil)
	if cut {
		r.api.CloseClientConnections()
	}
	r.await("a request to the API server", struck.Load)
	r.sleep(longer)
}

func anyRequest(*http.Request) bool { return true }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func apiDown(r *round, random *rand.Rand) {
	r.misbehave(time.Millisecond+upTo(random, 500*time.Millisecond), anyRequest, true, hangUp)
}

func apiSlow(r *round, random *rand.Rand) {
	delay := upTo(random, time.Second)
	r.misbehave(500*time.Millisecond, anyRequest, false, func(w http.ResponseWriter, request *http.Request) {
		r.sleep(delay)
		r.api.upstream.ServeHTTP(w, request)
	})
}

func apiThrottles(r *round, random *rand.Rand) {
	r.misbehave(time.Millisecond+upTo(random, 500*time.Millisecond), anyRequest, false,
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, "TooManyRequests")
		})
}

func loseWrite(r *round, _ *rand.Rand) {
	r.misbehave(0, isWrite, false, func(w http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			r.api.forward(request, string(body))
		}
		hangUp(w, request)
	})
}

func delayWrite(r *round, random *rand.Rand) {
	delay := upTo(random, 2*time.Second)
	r.misbehave(0, isWrite, false, func(w http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			copied := request.Clone(r.ctx)
			r.spawn(func() {
				r.sleep(delay)
				r.api.forward(copied, string(body))
			})
		}
		refuse(w, http.StatusGatewayTimeout, "Timeout")
	})
}

func expireWatch(r *round, _ *rand.Rand) {
	r.misbehave(100*time.Millisecond, isWatch, true, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"type":"ERROR","object":%s}`+"\n", status(http.StatusGone, "Expired"))
	})
}

// rotate revokes the token before the kubeconfig has its successor.
func rotate(r *round, _ *rand.Rand) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
	}
	request, err := r.pool.Cluster.Client.CoreV1().ServiceAccounts("drydock").CreateToken(r.ctx,
		"drydock", request, metav1.CreateOptions{})
	if r.check(err); err != nil {
		return
	}
	r.api.revoked.Store(r.token)
	r.token = request.Status.Token
	r.check(controlplane.WriteKubeconfig(r.kubeconfig, r.api.context(r.token)))
	r.await("the new token", func() bool { return r.api.seen.Load() == r.token })
}

func (r *round) misanswer(reply func(harness.Call) harness.Reply) {
	r.hook.mischief.Store(&reply)
	r.await("a call to the hook", func() bool { return r.hook.mischief.Load() == nil })
}

func hookHangs(r *round, random *rand.Rand) {
	over := make(chan struct{})
	defer close(over)
	r.misanswer(func(harness.Call) harness.Reply {
		return harness.Reply{Status: http.StatusGatewayTimeout, After: over}
	})
	r.sleep(upTo(random, *lease))
}

func hookAnswersTwice(r *round, _ *rand.Rand) {
	r.misanswer(func(call harness.Call) harness.Reply {
		r.spawn(func() { r.complete(call) })
		r.spawn(func() { r.complete(call) })
		return harness.Reply{}
	})
}

// cancelAt cancels a window of one node as its task reaches a state, or as soon after as it is seen to.
func cancelAt(state string) fault {
	states := []string{"PLANNED", "DRAINING", "MAINTAINING", "VERIFYING", "SUCCEEDED"}
	return fault{name: "cancel at " + state, inject: func(r *round, random *rand.Rand) {
		id, node, w := fmt.Sprintf("race-%d", random.Uint32()), r.someNodes(random, 1), &checker.Window{}
		fields := object{"parameters": object{"work": workLater}}
		if state == "VERIFYING" {
			fields["verify"] = object{"minReady": "0.3s"}
		}
		r.book(id, node, w, fields)
		r.await("window "+id+" to reach "+state, func() bool {
			now := r.must(http.MethodGet, "/v1/windows/"+id+"/tasks", nil).Get("tasks.0.state").String()
			return slices.Index(states, now) >= slices.Index(states, state)
		})
		r.sleep(upTo(random, 50*time.Millisecond))
		r.cancel(id, w)
	}}
}
