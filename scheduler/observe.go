package scheduler

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// observe takes in the news, and reads from the database what it says has changed.
func (l *loop) observe(ctx context.Context) error {
	news := l.inbox.take()
	for _, deliver := range news.deliveries {
		deliver()
	}
	l.preflights.outdated = l.preflights.outdated || news.cluster || news.rules
	if l.due(l.nextTick) {
		news.everything = true
		l.nextTick = time.Now().Add(slowTick/2 + rand.N(slowTick/2))
		l.due(l.nextTick)
	}
	if news.everything || news.cluster || news.rules || len(news.windows) > 0 {
		l.workloadSurveys.outdated = true
	}
	query, cancel := l.term.bound(ctx)
	defer cancel()
	var err error
	if news.everything || news.rules {
		held := l.rules != nil && !l.rules.RestoreTime.IsZero()
		if err = l.readRules(ctx, query); err != nil {
			return err
		}
		// Resuming a restore also ends tasks. Their news may come later, and a plan's effects do not wait for a commit.
		news.everything = news.everything || held && l.rules.RestoreTime.IsZero()
	}
	known := len(l.work)
	if news.everything {
		if err = l.readWatermark(query); err == nil {
			err = l.readAllWork(query)
		}
	} else if len(news.windows) > 0 {
		err = l.Store.Windows.Refresh(query, l.lease.Cluster, l.work, slices.Collect(maps.Keys(news.windows)))
	}
	if err != nil {
		return err
	}
	l.link.newWork = l.link.newWork || len(l.work) > known
	limited := slices.ContainsFunc(l.rules.Policies, func(policy *maintenance.Policy) bool {
		return policy.MaxClusters > 0
	})
	if limited && len(l.work) > 0 && (news.everything || !time.Now().Before(l.nextBusy)) {
		l.busy, err = l.Store.Clusters.Busy(query)
		l.nextBusy = time.Now().Add(fleetInterval)
	}
	return err
}

func (l *loop) readAllWork(query context.Context) (err error) {
	if l.disruptions, err = l.owner.Disruptions(query); err != nil {
		return err
	}
	if l.headcounts, err = l.owner.Headcounts(query); err != nil {
		return err
	}
	if l.ownerDelays, err = l.owner.OwnerDelays(query); err != nil {
		return err
	}
	return l.Store.Windows.Refresh(query, l.lease.Cluster, l.work, nil)
}

func (l *loop) readRules(ctx, query context.Context) error {
	rules, err := l.Store.Rules(query)
	if err != nil {
		return err
	}
	entry := rules.Clusters[l.lease.Cluster]
	if l.cluster == nil || entry == nil || entry.Version != l.cluster.Version {
		cluster, err := l.Store.Clusters.Get(query, l.lease.Cluster)
		if err != nil {
			return err
		}
		if l.cluster == nil || cluster.Kubeconfig != l.cluster.Kubeconfig {
			l.connect(ctx, cluster.Kubeconfig)
		}
		l.cluster = cluster
	}
	// The entry that this one duplicates may have been deleted.
	l.link.unreported = l.link.unreported || l.cluster.Status.DuplicateOf != ""
	l.rules = rules
	l.shutdowns, err = l.Store.Nodes.ShutdownReports(query, l.lease.Cluster)
	return err
}

func (l *loop) snapshot(inv *inventory.Inventory, stale error) *planner.Snapshot {
	snapshot := &planner.Snapshot{
		Installation: l.Store.Installation(), Cluster: l.cluster, Rules: l.rules,
		Work: slices.SortedFunc(maps.Values(l.work), func(a, b *maintenance.Work) int {
			return strings.Compare(a.Window.ID, b.Window.ID)
		}),
		Disruptions: l.disruptions, Headcounts: l.headcounts, Busy: l.busy, Shutdowns: l.shutdowns,
		OwnerDelays: l.ownerDelays, Outcomes: l.effects.outcomes, Sleep: l.sleep,
	}
	snapshot.Inventory, snapshot.Unseen = l.link.visible(inv, stale)
	return snapshot
}
