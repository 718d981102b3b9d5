package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// scene is a database, with webhooks that note the subject of each event that they are sent.
type scene struct {
	*testing.T
	url   string
	store *store.Store

	mutex sync.Mutex
	seen  map[string][]string
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{T: t, url: pgtest.URL(t) + "&pool_max_conns=4", seen: map[string][]string{}}
	s.store = s.open(store.Options{})
	return s
}

func (s *scene) must(_ any, err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) open(options store.Options) *store.Store {
	options.URL, options.Key = s.url, make([]byte, 32)
	opened, err := store.Open(s.Context(), options)
	s.must(opened, err)
	s.Cleanup(opened.Close)
	return opened
}

// replica runs a Notifier until stop is called or the test ends.
func (s *scene) replica(options store.Options) (stop func()) {
	notifier := New(s.open(options), slog.New(slog.DiscardHandler), Config{})
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { notifier.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	s.Cleanup(stop)
	return stop
}

func (s *scene) write(change func(*store.Writer) error) {
	s.Helper()
	s.must(nil, s.store.Transact(s.Context(), "", change))
}

func (s *scene) subscribe(id string, answer http.HandlerFunc) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event cloudEvent
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
			s.Error(err)
		}
		s.mutex.Lock()
		s.seen[id] = append(s.seen[id], event.Subject)
		s.mutex.Unlock()
		answer(w, r)
	}))
	s.Cleanup(receiver.Close)
	s.write(func(w *store.Writer) error {
		return w.Definitions.Create(s.Context(), &maintenance.Subscription{
			Meta: maintenance.Meta{ID: id}, Destination: maintenance.ToWebhook, URL: receiver.URL,
			Filter: `type = "test"`,
		})
	})
}

func accept(http.ResponseWriter, *http.Request) {}

func (s *scene) record(subjects ...string) {
	for _, subject := range subjects {
		s.write(func(w *store.Writer) error {
			w.Record(maintenance.Event{Type: "test", Subject: subject})
			return nil
		})
	}
}

func (s *scene) sent(id string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(s.seen[id], " ")
}

func (s *scene) await(what string, holds func() bool) {
	s.Helper()
	for end := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			s.Fatal("still waiting for", what)
		}
	}
}

func (s *scene) deliveries(id string) []*maintenance.Delivery {
	page, err := s.store.Deliveries.List(s.Context(), id, listing.Query{})
	s.must(page, err)
	return page.Items
}

// delivered waits until nothing is pending, and compares all that was sent.
func (s *scene) delivered(id, want string) {
	s.Helper()
	s.await("the deliveries to "+id, func() bool {
		return !slices.ContainsFunc(s.deliveries(id), func(d *maintenance.Delivery) bool {
			return d.State != maintenance.DeliveryDelivered
		})
	})
	if got := s.sent(id); got != want {
		s.Errorf("%s was sent %q, want %q", id, got, want)
	}
}

func TestReplicasSendEachEventOnceAndInOrder(t *testing.T) {
	s := newScene(t)
	s.subscribe("audit", accept)
	s.replica(store.Options{})
	s.replica(store.Options{})
	s.replica(store.Options{NoNotifications: true})
	var subjects []string
	for i := range 40 {
		subjects = append(subjects, fmt.Sprint(i))
	}
	s.record(subjects...)
	s.delivered("audit", strings.Join(subjects, " "))
}

func TestAFailureIsRetriedBeforeLaterEventsWithoutNotifications(t *testing.T) {
	s := newScene(t)
	var calls atomic.Int32
	s.subscribe("flaky", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	s.replica(store.Options{NoNotifications: true})
	s.record("a", "b")
	s.delivered("flaky", "a a a b")
}

func TestAReceiverThatAsksForAWaitHoldsUpOnlyItselfUntilItIsHurried(t *testing.T) {
	s := newScene(t)
	var calls atomic.Int32
	s.subscribe("busy", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	s.subscribe("healthy", accept)
	s.replica(store.Options{})
	s.record("a")
	s.await("the first attempt", func() bool { return s.deliveries("busy")[0].Attempts == 1 })
	s.record("b")
	s.delivered("healthy", "a b")
	if got := s.sent("busy"); got != "a" {
		t.Errorf("during its wait the receiver was sent %q", got)
	}
	s.write(func(w *store.Writer) error { return w.Deliveries.RetryNow(t.Context(), "busy") })
	s.delivered("busy", "a a b")
}

func TestAnotherReplicaRepeatsWhatOneWasSendingAsItStopped(t *testing.T) {
	s := newScene(t)
	var calls atomic.Int32
	s.subscribe("slow", func(_ http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			<-r.Context().Done()
		}
	})
	stop := s.replica(store.Options{})
	s.record("a", "b")
	s.await("the first request", func() bool { return calls.Load() > 0 })
	stop()
	s.replica(store.Options{})
	s.delivered("slow", "a a b")
}

func TestTheLeaseOfASenderThatDiedRunsOut(t *testing.T) {
	s := newScene(t)
	s.subscribe("audit", accept)
	s.record("a", "b")
	claimed, err := s.store.Deliveries.Claim(t.Context(), "audit", 2*time.Second)
	s.must(claimed, err)
	s.replica(store.Options{})
	s.delivered("audit", "a b")
	if first := s.deliveries("audit")[0]; first.AttemptTime.Before(claimed.DueTime) {
		t.Errorf("it was sent at %v, under a lease until %v", first.AttemptTime, claimed.DueTime)
	}
}

func TestAReceiverThatIsGoneIsDisabledAndKeepsWhatWasPending(t *testing.T) {
	s := newScene(t)
	s.subscribe("gone", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	s.record("a", "b")
	s.replica(store.Options{})
	s.await("the first attempt", func() bool { return s.deliveries("gone")[0].Attempts > 0 })
	s.record("c")
	to, err := store.GetDefinition[maintenance.Subscription](t.Context(), s.store, "gone")
	s.must(to, err)
	kept := s.deliveries("gone")
	if !to.Disabled || len(kept) != 2 || kept[0].State != maintenance.DeliveryPending || s.sent("gone") != "a" {
		t.Errorf("disabled is %t, %d deliveries are kept, and %q was sent", to.Disabled, len(kept), s.sent("gone"))
	}
}
