package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// An action is timed by so many of the latest windows that ran it, and so many tasks of each.
const (
	windowsTimed = 8
	tasksTimed   = 200
)

// Fleet reads all that a forecast goes by, whatever the caller's reach. It has the nodes of the clusters with open
// windows, and the history of their actions. also adds those of a window that is not stored.
func (s Windows) Fleet(ctx context.Context, also *maintenance.WindowSpec) (*maintenance.Fleet, error) {
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	fleet := &maintenance.Fleet{Rules: rules}
	if fleet.Schedules, err = s.store.Schedules.All(ctx); err != nil {
		return nil, err
	}
	actions, clusters, schedules := map[string]bool{}, map[string]bool{}, []string(nil)
	for _, schedule := range fleet.Schedules {
		actions[schedule.Window.MainAction()], schedules = true, append(schedules, schedule.ID)
	}
	if fleet.Series, err = s.store.Schedules.Series(ctx, schedules...); err != nil {
		return nil, err
	}
	if also != nil {
		actions[also.MainAction()] = true
		for _, id := range rules.Covered(&also.Scope) {
			clusters[id] = true
		}
	}
	err = s.store.db.Read(ctx, func(q *db.Queries) error {
		open, err := q.OpenWindows(ctx)
		if err == nil {
			fleet.Open, err = readBooked(ctx, q, open, pgtype.Int4{})
		}
		if err != nil {
			return err
		}
		for _, booked := range fleet.Open {
			actions[booked.Spec.MainAction()] = true
			for _, share := range booked.Shares {
				clusters[share.Cluster] = true
			}
		}
		ids := slices.Collect(maps.Keys(clusters))
		return errors.Join(readPast(ctx, q, fleet, slices.Collect(maps.Keys(actions))),
			readClusters(ctx, q, fleet, ids), readWishes(ctx, q, fleet, ids))
	})
	return fleet, failedTo("read the fleet's work", err)
}

func readPast(ctx context.Context, q *db.Queries, fleet *maintenance.Fleet, actions []string) error {
	latest, err := q.LatestWindowsOf(ctx, actions, windowsTimed)
	if err != nil {
		return err
	}
	rows := make([]db.Window, len(latest))
	for i := range latest {
		rows[i] = latest[i].Window
	}
	fleet.Past, err = readBooked(ctx, q, rows, pgtype.Int4{Int32: tasksTimed, Valid: true})
	return err
}

func readBooked(ctx context.Context, q *db.Queries, rows []db.Window, most pgtype.Int4) ([]*maintenance.Booked, error) {
	byID := make(map[string]*maintenance.Booked, len(rows))
	all, err := fromRows(rows, func(row *db.Window) (*maintenance.Booked, error) {
		window, err := windowFromRow(row)
		byID[row.ID] = &maintenance.Booked{Window: window}
		return byID[row.ID], err
	})
	if err != nil || len(all) == 0 {
		return nil, err
	}
	ids := slices.Collect(maps.Keys(byID))
	shares, err := q.SharesWithPreflights(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, row := range shares {
		booked := byID[row.WindowID]
		share, shareErr := shareFromRow(row.ClusterID, row.Data)
		if booked.Shares, err = append(booked.Shares, share), errors.Join(err, shareErr); row.Preflight != nil {
			preflight := &maintenance.Preflight{}
			booked.Preflights = append(booked.Preflights, preflight)
			err = errors.Join(err, undecodable("a preflight", json.Unmarshal(row.Preflight, preflight)))
		}
	}
	tasks, tasksErr := q.TaskOutlines(ctx, ids, most)
	for _, row := range tasks {
		task, taskErr := taskFromRow(&db.Task{
			WindowID: row.WindowID, ID: row.ID, ClusterID: row.ClusterID, Node: row.Node, Data: row.Data,
		})
		if err = errors.Join(err, taskErr); row.LastMoved != nil {
			task.Drain.Moved = make([]maintenance.MovedPod, 1)
			err = errors.Join(err, undecodable(task.Name(), json.Unmarshal(row.LastMoved, &task.Drain.Moved[0])))
		}
		byID[row.WindowID].Tasks = append(byID[row.WindowID].Tasks, task)
	}
	return all, errors.Join(err, tasksErr)
}

func readClusters(ctx context.Context, q *db.Queries, fleet *maintenance.Fleet, clusters []string) error {
	fleet.Nodes, fleet.Disruptions = map[string][]*maintenance.NodeStatus{}, map[string]map[string]time.Time{}
	nodes, err := q.NodeOutlines(ctx, clusters)
	for _, row := range nodes {
		node := &maintenance.NodeStatus{
			Cluster: row.ClusterID, Node: row.ID, Ready: row.Ready, Unschedulable: row.Unschedulable,
		}
		if fleet.Nodes[row.ClusterID] = append(fleet.Nodes[row.ClusterID], node); row.Labels != nil {
			err = errors.Join(err, undecodable(node.Name(), json.Unmarshal(row.Labels, &node.Labels)))
		}
	}
	leases, leasesErr := q.DisruptionsOf(ctx, clusters)
	for _, row := range leases {
		var times map[string]time.Time
		err = errors.Join(err, undecodable(clusterName(row.ClusterID), json.Unmarshal(row.Disruptions, &times)))
		fleet.Disruptions[row.ClusterID] = times
	}
	return errors.Join(err, leasesErr)
}
