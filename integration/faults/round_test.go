package faults_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
)

var (
	faultCount = flag.Int("faults", 0, "the least number of faults in all; each kind strikes once in any case")
	seed       = flag.Uint64("seed", 1, "decides the windows, and the order and lengths of the faults")
	lease      = flag.Duration("lease", 3*time.Second, "the replicas' --lease-duration")
	replicas   = flag.Int("replicas", 2, "how many replicas to run")
)

// round is one run of traffic and faults.
type round struct {
	t *testing.T
	// ctx ends at the first thing that goes wrong, which ends every wait.
	ctx   context.Context
	abort context.CancelCauseFunc

	pool *harness.Pool
	// namespaces are those of all the pools that the round drains.
	namespaces []string
	postgres   *postgres.Server
	api        *apiProxy
	kubeconfig string
	token      string
	replicas   []*replica
	hook       hook
	// processes is held by whoever stops, starts or needs the replicas and Postgres.
	processes sync.Mutex
	// wanted is the least number of faults. losesData means that the database is restored from backups.
	wanted    int
	losesData bool

	// calm means that the faults are over. stragglers are the hooks and requests that are still on their way.
	calm       atomic.Bool
	stragglers atomic.Int64

	mutex    sync.Mutex
	evidence checker.Evidence
	struck   map[string]int
	total    int
}

type replica struct {
	*harness.Server
	database *dbProxy
	// away takes a replica that would not answer out of the rotation, as a load balancer does.
	away atomic.Bool
}

func TestPromisesHoldThroughFaults(t *testing.T) {
	t.Parallel()
	r := newRound(t, poolSize, *faultCount-restoreRoundFaults())
	r.evidence.MaxUnavailable, r.evidence.Workloads = policyBudget, r.populate()
	wishes, edits := r.newWishes(), r.newEdits()
	observer := r.pool.Observe()
	r.define()
	r.bookForbidden()
	rollouts := r.newRollouts()

	var traffic sync.WaitGroup
	traffic.Go(rollouts.keepRolling)
	traffic.Go(wishes.keepWishing)
	traffic.Go(edits.keepEditing)
	for i := range uint64(2) {
		traffic.Go(func() { r.keepBooking(fmt.Sprintf("w%d", i), rand.New(rand.NewPCG(*seed, i))) })
	}
	r.run(observer, traffic.Wait, processFaults, apiFaults, hookFaults, cancels)
	if err := errors.Join(checker.Check(&r.evidence), rollouts.judge()); err != nil {
		t.Errorf("seed %d: %v", *seed, err)
	}
}

// run injects the lanes' faults, and gathers the evidence once traffic has returned. That is called on the test's
// goroutine, and has to go on until the round is calm.
func (r *round) run(observer *harness.Observer, traffic func(), lanes ...[]fault) {
	began := time.Now()
	var faults, background sync.WaitGroup
	defer background.Wait()
	defer r.abort(nil)
	for i, lane := range lanes {
		faults.Go(func() { r.inject(lane, rand.New(rand.NewPCG(*seed, uint64(100+i)))) })
	}
	background.Go(r.keepExpiringEvictions)
	background.Go(func() {
		faults.Wait()
		r.calm.Store(true)
	})
	traffic()
	r.await("the stragglers", func() bool { return r.stragglers.Load() == 0 })
	if r.ctx.Err() == nil {
		r.gather(observer)
	}
	if r.ctx.Err() != nil {
		r.t.Errorf("seed %d: %v", *seed, context.Cause(r.ctx))
		r.t.Fatalf("open windows: %s",
			r.replicas[0].Get("/v1/windows?filter=state%21%3DSUCCEEDED%20AND%20state%21%3DCANCELLED"))
	}
	r.t.Logf("%d faults in %s, over %d windows and %d actions: %v",
		r.total, time.Since(began).Round(time.Second), len(r.evidence.Windows), r.hook.started.Load(), r.struck)
}

func newRound(t *testing.T, nodes, faults int) *round {
	r := &round{t: t, pool: harness.NewPool(t, nodes), wanted: faults, struck: map[string]int{}}
	r.evidence.Windows, r.namespaces = map[string]*checker.Window{}, []string{r.pool.Name}
	r.ctx, r.abort = context.WithCancelCause(t.Context())
	var err error
	r.postgres, err = postgres.Start(r.ctx, postgres.Options{Dir: t.TempDir(), NoFsync: true})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, r.postgres.Stop()) })

	cluster := r.pool.Cluster
	r.api, r.token = newAPIProxy(t, cluster), cluster.Shipped().Token
	r.kubeconfig = harness.Kubeconfig(t, r.api.context(r.token))
	r.hook.Receiver = r.pool.NewReceiver()
	r.hook.Respond(r.answer)
	options := harness.ServerOptions{Kubeconfig: r.kubeconfig, Args: []string{"--lease-duration", lease.String()}}
	for range *replicas {
		database := newDBProxy(t, r.postgres.URL())
		options.DatabaseURL = database.url
		server := harness.StartServer(t, options)
		r.replicas, options = append(r.replicas, &replica{Server: server, database: database}), server.Options
	}
	return r
}

func (r *round) strike(f fault, random *rand.Rand) {
	r.t.Logf("%s %s", time.Now().Format("15:04:05.000"), f.name)
	f.inject(r, random)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.struck[f.name]++
	r.total++
}

func (r *round) faultsSoFar() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.total
}

// inject goes through a lane's kinds in shuffled turns. After a fault that stalls work it waits for
// another action to start, so that no round passes only because all stands still.
func (r *round) inject(lane []fault, random *rand.Rand) {
	for turn := 0; ; turn++ {
		for _, i := range random.Perm(len(lane)) {
			if turn > 0 && r.faultsSoFar() >= r.wanted || r.ctx.Err() != nil {
				return
			}
			r.sleep(upTo(random, 300*time.Millisecond))
			r.strike(lane[i], random)
			before := r.hook.started.Load()
			r.await("work to go on after "+lane[i].name, func() bool {
				return !lane[i].stalls || r.hook.started.Load() > before
			})
		}
	}
}
