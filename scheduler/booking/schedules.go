package booking

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const (
	schedulePoll    = time.Second
	scheduleTimeout = time.Minute
	scheduleWorkers = 8
	// refusalRetry spaces out the attempts to book an occurrence that is still ahead.
	refusalRetry = 30 * time.Second
)

// RunSchedules books the windows of all schedules until ctx ends. Every replica runs it: a series'
// row lock and cursor decide which of them books an occurrence.
func (b *Booker) RunSchedules(ctx context.Context, log *slog.Logger) {
	var workers sync.WaitGroup
	defer workers.Wait()
	var busy sync.Map
	slots := make(chan struct{}, scheduleWorkers)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ids, err := b.store.Schedules.Due(ctx)
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "schedules were not read", "error", err)
		}
		for _, id := range ids {
			// A schedule whose cluster is slow to answer must not delay the others.
			if _, taken := busy.LoadOrStore(id, true); taken {
				continue
			}
			workers.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots; busy.Delete(id) }()
				if err := b.catchUp(ctx, id); err != nil && ctx.Err() == nil {
					log.WarnContext(ctx, "a schedule was not advanced", "schedule", id, "error", err)
				}
			})
		}
	}, schedulePoll)
}

func (b *Booker) catchUp(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, scheduleTimeout)
	defer cancel()
	var last attempt
	for {
		var next attempt
		err := b.store.Transact(ctx, maintenance.SchedulerActor, func(w *store.Writer) (err error) {
			next, err = advance(ctx, w, id, last)
			return err
		})
		refusal := refusalIn(err)
		switch {
		case refusal != nil && last.booking != nil:
			// The transaction has been undone, and the next one notes the refusal.
			last.booking, last.refusal = nil, refusal
			continue
		case isMissing(err):
			return nil
		case err != nil || next.schedule == nil:
			return err
		}
		last = next
		last.booking, err = b.prepareOccurrence(ctx, next.schedule, next.at)
		if last.refusal = refusalIn(err); err != nil && last.refusal == nil {
			return err
		}
	}
}

// attempt is an occurrence to book. Its clusters are asked between two transactions, which gives a
// booking or a refusal.
type attempt struct {
	schedule *maintenance.Schedule
	at       time.Time
	booking  *Booking
	refusal  *maintenance.Error
}

func refusalIn(err error) (refusal *maintenance.Error) {
	errors.As(err, &refusal)
	return refusal
}

func (b *Booker) prepareOccurrence(
	ctx context.Context, schedule *maintenance.Schedule, at time.Time,
) (*Booking, error) {
	return b.Prepare(ctx, schedule.WindowID(at), schedule.WindowAt(at), Options{
		Automatic: true,
		Allow: func(spec *maintenance.WindowSpec, rules *maintenance.Rules) error {
			own := maintenance.Scope{ClusterSelector: schedule.Within}
			for _, id := range rules.Covered(&spec.Scope) {
				if schedule.Within != "" && !own.Covers(rules.Clusters[id]) {
					return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
						"the schedule's author is limited to the clusters with %s, and it now targets others",
						schedule.Within)
				}
			}
			return nil
		},
	})
}

// advance does all that the schedule can do in one transaction, and returns the occurrence to prepare
// next, if any. last counts only if it is still what the schedule wants.
func advance(ctx context.Context, w *store.Writer, id string, last attempt) (next attempt, err error) {
	schedule, series, err := w.Schedules.LockSeries(ctx, id)
	if err != nil {
		return next, err
	}
	s := &lockedSeries{w: w, schedule: schedule, series: series}
	if err := s.collect(ctx); err != nil {
		return next, err
	}
	step := s.next()
	if last.schedule != nil && last.schedule.Etag() == schedule.Etag() && last.at.Equal(step.Book) {
		if err := s.book(ctx, last); err != nil {
			return next, err
		}
		step = s.next()
	}
	if !step.Book.IsZero() {
		step.Wake = w.Now()
		if taken, err := s.idStillTaken(ctx, step.Book); err != nil {
			return next, err
		} else if !taken {
			next = attempt{schedule: schedule, at: step.Book}
		}
	}
	due, err := s.queue(ctx, step.Wake)
	if err != nil {
		return next, err
	}
	return next, w.Schedules.SaveSeries(ctx, id, series, due)
}
