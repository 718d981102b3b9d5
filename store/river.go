package store

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// maxSenders is far above the number of subscriptions, each of which keeps at most one waiting.
	maxSenders       = 1000
	senderPoll       = 500 * time.Millisecond
	senderCooldown   = 50 * time.Millisecond
	senderRetention  = 10 * time.Minute
	senderStopWithin = 3 * time.Second
)

// sendJob asks for a subscription's pending deliveries to be sent. A spare one does no harm.
type sendJob struct {
	Subscription string `json:"subscription"`
}

func (sendJob) Kind() string { return "send_deliveries" }

// migrateRiver runs under the migration lock. River's migrator keeps no state on a connection.
func (s *Store) migrateRiver(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	s.jobs, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{PollOnly: !s.notifications})
	return err
}

func (t *tx) queueSenders(ctx context.Context, subscriptions []string) error {
	jobs := make([]river.InsertManyParams, len(subscriptions))
	for i, id := range subscriptions {
		jobs[i].Args = sendJob{Subscription: id}
	}
	_, err := t.store.jobs.InsertManyTx(ctx, t.conn, jobs)
	return err
}

// ReviveSenders queues a job for each subscription whose oldest delivery is overdue, and reports
// whether any subscription is enabled. River would take minutes to notice a sender that was killed.
func (s *Store) ReviveSenders(ctx context.Context) (subscribed bool, err error) {
	backlogs, err := s.queries.SubscriptionBacklogs(ctx)
	for _, backlog := range backlogs {
		if backlog.Overdue && err == nil {
			_, err = s.jobs.Insert(ctx, sendJob{Subscription: backlog.ID}, nil)
		}
	}
	return len(backlogs) > 0, err
}

// Sender works on one subscription's deliveries. It returns how long to wait before it is called
// again, or zero if it need not be.
type Sender func(ctx context.Context, subscription string) (again time.Duration, err error)

// StartSenders works the queue until stop is called.
func (s *Store) StartSenders(ctx context.Context, log *slog.Logger, send Sender) (stop func(), err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[sendJob]) error {
		again, err := send(ctx, job.Args.Subscription)
		if err == nil && again > 0 {
			return river.JobSnooze(again)
		}
		return err
	}))
	var client *river.Client[pgx.Tx]
	client, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxSenders}},
		PollOnly: !s.notifications, FetchPollInterval: senderPoll, FetchCooldown: senderCooldown,
		JobTimeout: -1, CompletedJobRetentionPeriod: senderRetention, Logger: slog.New(warnings{log.Handler()}),
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	return func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), senderStopWithin)
		defer cancel()
		_ = client.StopAndCancel(grace) // What is left over is revived by the next replica.
	}, nil
}

// warnings keeps River's running commentary out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
