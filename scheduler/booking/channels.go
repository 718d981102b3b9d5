package booking

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const (
	channelPoll    = time.Second
	channelTimeout = 5 * time.Minute
)

// RunChannels moves releases on and gives notice of ends of support, until ctx ends. Every replica
// runs it, and the first to write a step has taken it.
func (b *Booker) RunChannels(ctx context.Context, log *slog.Logger) {
	var workers sync.WaitGroup
	defer workers.Wait()
	var busy sync.Map
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		rules, live, err := b.channels(ctx)
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "channels were not read", "error", err)
		}
		// A subscriber that is slow to answer must not delay other channels.
		start := func(name string, work func(context.Context) error) {
			if _, taken := busy.LoadOrStore(name, true); taken {
				return
			}
			workers.Go(func() {
				defer busy.Delete(name)
				bounded, cancel := context.WithTimeout(ctx, channelTimeout)
				defer cancel()
				if err := work(bounded); err != nil && ctx.Err() == nil {
					log.WarnContext(ctx, "a channel was not advanced", "name", name, "error", err)
				}
			})
		}
		if err == nil {
			for _, release := range live {
				start(release.Name(), func(ctx context.Context) error {
					return b.advanceRelease(ctx, rules, live, release)
				})
			}
			for _, channel := range rules.Channels {
				start(channel.ID, func(ctx context.Context) error { return b.giveNotices(ctx, rules, channel) })
			}
		}
	}, channelPoll)
}

// channels reads the rules first. People's changes to releases raise their revision, so a step that
// finds it the same has missed none.
func (b *Booker) channels(ctx context.Context) (*maintenance.Rules, []*maintenance.Release, error) {
	rules, err := b.store.Rules(ctx)
	if err != nil || len(rules.Channels) == 0 {
		return rules, nil, err
	}
	live, err := b.store.Releases.InStates(ctx, maintenance.LiveReleases)
	return rules, slices.DeleteFunc(live, func(r *maintenance.Release) bool {
		return rules.Channels[r.Channel] == nil
	}), err
}

// writeUnder writes on the service's own behalf, unless the rules have changed since they were read.
func (b *Booker) writeUnder(ctx context.Context, rules *maintenance.Rules, change func(*store.Writer) error) error {
	return b.store.Transact(ctx, maintenance.SchedulerActor, func(w *store.Writer) error {
		pinned, err := w.PinRules(ctx)
		if err != nil || pinned.Revision != rules.Revision {
			return err
		}
		return change(w)
	})
}

func (b *Booker) giveNotices(ctx context.Context, rules *maintenance.Rules, channel *maintenance.Channel) error {
	for _, end := range channel.EndOfSupport {
		if notice := end.DueNotice(store.Now()); notice != "" {
			if err := b.giveNotice(ctx, rules, channel, &end, notice); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Booker) giveNotice(
	ctx context.Context, rules *maintenance.Rules, channel *maintenance.Channel, end *maintenance.EndOfSupport,
	notice string,
) error {
	subscribers := rules.Subscribers(channel.ID)
	given, err := b.store.Releases.HasSupportNotice(ctx, channel.ID, notice)
	if given || err != nil || len(subscribers) == 0 {
		return err
	}
	seen, err := b.readAllVersions(ctx, subscribers)
	if err != nil {
		return err
	}
	return b.writeUnder(ctx, rules, func(w *store.Writer) error {
		ours, err := w.Releases.ClaimSupportNotice(ctx, channel.ID, notice)
		if !ours {
			return err
		}
		for _, cluster := range subscribers {
			w.Record(channel.SupportNotice(end, cluster, seen[cluster])...)
		}
		return nil
	})
}
