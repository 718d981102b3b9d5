package web

import (
	"context"
	"path"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const largestPage = 1000

type clients struct {
	actions    v1.ActionServiceClient
	calendar   v1.CalendarServiceClient
	clusters   v1.ClusterServiceClient
	events     v1.EventServiceClient
	exclusions v1.ExclusionServiceClient
	gates      v1.GateServiceClient
	nodes      v1.NodeServiceClient
	policies   v1.PolicyServiceClient
	reports    v1.ReportServiceClient
	schedules  v1.ScheduleServiceClient
	tasks      v1.TaskServiceClient
	tokens     v1.TokenServiceClient
	windows    v1.WindowServiceClient
	workloads  v1.WorkloadServiceClient
}

func newClients(conn grpc.ClientConnInterface) clients {
	return clients{
		actions: v1.NewActionServiceClient(conn), calendar: v1.NewCalendarServiceClient(conn),
		clusters: v1.NewClusterServiceClient(conn), events: v1.NewEventServiceClient(conn),
		exclusions: v1.NewExclusionServiceClient(conn), nodes: v1.NewNodeServiceClient(conn),
		policies: v1.NewPolicyServiceClient(conn), reports: v1.NewReportServiceClient(conn),
		schedules: v1.NewScheduleServiceClient(conn), tasks: v1.NewTaskServiceClient(conn),
		tokens: v1.NewTokenServiceClient(conn), windows: v1.NewWindowServiceClient(conn),
		gates: v1.NewGateServiceClient(conn), workloads: v1.NewWorkloadServiceClient(conn),
	}
}

// collect reads every page of a list.
func collect[P interface{ GetNextPageToken() string }, T any](
	items func(P) []T, fetch func(token string) (P, error),
) (all []T, err error) {
	for token := ""; ; {
		reply, err := fetch(token)
		if err != nil {
			return nil, err
		}
		all = append(all, items(reply)...)
		if token = reply.GetNextPageToken(); token == "" {
			return all, nil
		}
	}
}

func (c clients) allClusters(ctx context.Context) ([]*v1.Cluster, error) {
	return collect((*v1.ListClustersResponse).GetClusters, func(token string) (*v1.ListClustersResponse, error) {
		return c.clusters.ListClusters(ctx, &v1.ListClustersRequest{PageSize: largestPage, PageToken: token})
	})
}

func (c clients) allPolicies(ctx context.Context) ([]*v1.Policy, error) {
	return collect((*v1.ListPoliciesResponse).GetPolicies, func(token string) (*v1.ListPoliciesResponse, error) {
		return c.policies.ListPolicies(ctx, &v1.ListPoliciesRequest{PageSize: largestPage, PageToken: token})
	})
}

func (c clients) allActions(ctx context.Context) ([]*v1.Action, error) {
	return collect((*v1.ListActionsResponse).GetActions, func(token string) (*v1.ListActionsResponse, error) {
		return c.actions.ListActions(ctx, &v1.ListActionsRequest{PageSize: largestPage, PageToken: token})
	})
}

func (c clients) allGates(ctx context.Context) ([]*v1.Gate, error) {
	return collect((*v1.ListGatesResponse).GetGates, func(token string) (*v1.ListGatesResponse, error) {
		return c.gates.ListGates(ctx, &v1.ListGatesRequest{PageSize: largestPage, PageToken: token})
	})
}

func (c clients) allSchedules(ctx context.Context) ([]*v1.Schedule, error) {
	return collect((*v1.ListSchedulesResponse).GetSchedules, func(token string) (*v1.ListSchedulesResponse, error) {
		return c.schedules.ListSchedules(ctx, &v1.ListSchedulesRequest{PageSize: largestPage, PageToken: token})
	})
}

func (c clients) allWindows(ctx context.Context, filter string) ([]*v1.Window, error) {
	return collect((*v1.ListWindowsResponse).GetWindows, func(token string) (*v1.ListWindowsResponse, error) {
		return c.windows.ListWindows(ctx, &v1.ListWindowsRequest{
			Filter: filter, OrderBy: "startTime", PageSize: largestPage, PageToken: token,
		})
	})
}

func (c clients) allTasks(ctx context.Context, window, filter string) ([]*v1.Task, error) {
	return collect((*v1.ListTasksResponse).GetTasks, func(token string) (*v1.ListTasksResponse, error) {
		return c.tasks.ListTasks(ctx, &v1.ListTasksRequest{
			Parent: window, Filter: filter, PageSize: largestPage, PageToken: token,
		})
	})
}

// idOf is the last part of a resource name.
func idOf(name string) string { return path.Base(name) }

func windowOf(task *v1.Task) string {
	window, _, _ := strings.Cut(task.GetName(), "/tasks/")
	return window
}

// timeOf gives the zero time, and not 1970, for one that is absent.
func timeOf(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}

func stampOf(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}
