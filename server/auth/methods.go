package auth

import (
	"cmp"
	"context"
	"path"
	"slices"

	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// leastRole says who may call each method. One that is missing here is refused to everyone.
var leastRole = map[string]Role{
	health.Health_Check_FullMethodName: Anyone,
	health.Health_List_FullMethodName:  Anyone,
	health.Health_Watch_FullMethodName: Anyone,

	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName:      Viewer,
	reflectionv1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: Viewer,

	v1.ActionService_GetAction_FullMethodName:    Viewer,
	v1.ActionService_ListActions_FullMethodName:  Viewer,
	v1.ActionService_CreateAction_FullMethodName: Admin,
	v1.ActionService_UpdateAction_FullMethodName: Admin,
	v1.ActionService_DeleteAction_FullMethodName: Admin,
	v1.ActionService_ScanHostKeys_FullMethodName: Admin,

	v1.ChannelService_GetChannel_FullMethodName:    Viewer,
	v1.ChannelService_ListChannels_FullMethodName:  Viewer,
	v1.ChannelService_CreateChannel_FullMethodName: Admin,
	v1.ChannelService_UpdateChannel_FullMethodName: Admin,
	v1.ChannelService_DeleteChannel_FullMethodName: Admin,

	v1.ReleaseService_GetRelease_FullMethodName:      Viewer,
	v1.ReleaseService_ListReleases_FullMethodName:    Viewer,
	v1.ReleaseService_CreateRelease_FullMethodName:   Operator,
	v1.ReleaseService_PromoteRelease_FullMethodName:  Operator,
	v1.ReleaseService_WithdrawRelease_FullMethodName: Operator,

	v1.ClusterService_GetCluster_FullMethodName:     Viewer,
	v1.ClusterService_ListClusters_FullMethodName:   Viewer,
	v1.ClusterService_CreateCluster_FullMethodName:  Admin,
	v1.ClusterService_UpdateCluster_FullMethodName:  Admin,
	v1.ClusterService_DeleteCluster_FullMethodName:  Admin,
	v1.ClusterService_AbandonCluster_FullMethodName: Admin,

	v1.GateService_GetGate_FullMethodName:    Viewer,
	v1.GateService_ListGates_FullMethodName:  Viewer,
	v1.GateService_CreateGate_FullMethodName: Admin,
	v1.GateService_UpdateGate_FullMethodName: Admin,
	v1.GateService_DeleteGate_FullMethodName: Admin,

	v1.EventService_GetEvent_FullMethodName:    Viewer,
	v1.EventService_ListEvents_FullMethodName:  Viewer,
	v1.EventService_WatchEvents_FullMethodName: Viewer,

	v1.NodeService_GetNode_FullMethodName:             Viewer,
	v1.NodeService_ListNodes_FullMethodName:           Viewer,
	v1.NodeService_ResolveNodes_FullMethodName:        Viewer,
	v1.NodeService_ListRecommendations_FullMethodName: Viewer,
	v1.NodeService_ReportShutdown_FullMethodName:      Operator,

	v1.PolicyService_GetPolicy_FullMethodName:    Viewer,
	v1.PolicyService_ListPolicies_FullMethodName: Viewer,
	v1.PolicyService_CreatePolicy_FullMethodName: Admin,
	v1.PolicyService_UpdatePolicy_FullMethodName: Admin,
	v1.PolicyService_DeletePolicy_FullMethodName: Admin,

	v1.ExclusionService_GetExclusion_FullMethodName:    Viewer,
	v1.ExclusionService_ListExclusions_FullMethodName:  Viewer,
	v1.ExclusionService_CreateExclusion_FullMethodName: Operator,
	v1.ExclusionService_UpdateExclusion_FullMethodName: Operator,
	v1.ExclusionService_DeleteExclusion_FullMethodName: Operator,

	v1.ScheduleService_GetSchedule_FullMethodName:    Viewer,
	v1.ScheduleService_ListSchedules_FullMethodName:  Viewer,
	v1.ScheduleService_CreateSchedule_FullMethodName: Requester,
	v1.ScheduleService_UpdateSchedule_FullMethodName: Requester,
	v1.ScheduleService_PauseSchedule_FullMethodName:  Requester,
	v1.ScheduleService_ResumeSchedule_FullMethodName: Requester,
	v1.ScheduleService_SkipSchedule_FullMethodName:   Requester,
	v1.ScheduleService_DeleteSchedule_FullMethodName: Requester,

	v1.SetService_GetSet_FullMethodName:    Viewer,
	v1.SetService_ListSets_FullMethodName:  Viewer,
	v1.SetService_CreateSet_FullMethodName: Operator,
	v1.SetService_UpdateSet_FullMethodName: Operator,
	v1.SetService_DeleteSet_FullMethodName: Operator,

	v1.FeedService_GetFeed_FullMethodName:    Viewer,
	v1.FeedService_ListFeeds_FullMethodName:  Viewer,
	v1.FeedService_CreateFeed_FullMethodName: Requester,
	v1.FeedService_DeleteFeed_FullMethodName: Requester,

	v1.CalendarService_GetCalendar_FullMethodName: Viewer,
	v1.CalendarService_FindSlots_FullMethodName:   Viewer,

	v1.TaskService_GetTask_FullMethodName:      Viewer,
	v1.TaskService_GetTaskLogs_FullMethodName:  Viewer,
	v1.TaskService_ListTasks_FullMethodName:    Viewer,
	v1.TaskService_CompleteTask_FullMethodName: Operator,
	v1.TaskService_RetryTask_FullMethodName:    Operator,
	v1.TaskService_SkipTask_FullMethodName:     Operator,
	v1.TaskService_ReleaseTask_FullMethodName:  Operator,

	v1.SubscriptionService_GetSubscription_FullMethodName:    Admin,
	v1.SubscriptionService_ListSubscriptions_FullMethodName:  Admin,
	v1.SubscriptionService_CreateSubscription_FullMethodName: Admin,
	v1.SubscriptionService_UpdateSubscription_FullMethodName: Admin,
	v1.SubscriptionService_DeleteSubscription_FullMethodName: Admin,
	v1.SubscriptionService_TestSubscription_FullMethodName:   Admin,
	v1.SubscriptionService_ListDeliveries_FullMethodName:     Admin,
	v1.SubscriptionService_ResendDelivery_FullMethodName:     Admin,

	v1.RestoreService_GetRestore_FullMethodName:    Viewer,
	v1.RestoreService_ResumeRestore_FullMethodName: Admin,

	v1.ReportService_GetReport_FullMethodName:    Viewer,
	v1.ReportService_ExportReport_FullMethodName: Viewer,
	v1.TicketService_SyncTicket_FullMethodName:   Requester,

	v1.TokenService_WhoAmI_FullMethodName:      Viewer,
	v1.TokenService_GetToken_FullMethodName:    Admin,
	v1.TokenService_ListTokens_FullMethodName:  Admin,
	v1.TokenService_CreateToken_FullMethodName: Admin,
	v1.TokenService_RevokeToken_FullMethodName: Admin,
	v1.TokenService_DeleteToken_FullMethodName: Admin,

	v1.WorkloadService_ListWorkloads_FullMethodName:  Viewer,
	v1.WorkloadService_ListNamespaces_FullMethodName: Viewer,

	v1.WindowService_GetWindow_FullMethodName:      Viewer,
	v1.WindowService_ListWindows_FullMethodName:    Viewer,
	v1.WindowService_CreateWindow_FullMethodName:   Requester,
	v1.WindowService_UpdateWindow_FullMethodName:   Requester,
	v1.WindowService_PauseWindow_FullMethodName:    Requester,
	v1.WindowService_CancelWindow_FullMethodName:   Requester,
	v1.WindowService_ResumeWindow_FullMethodName:   Operator,
	v1.WindowService_ApproveWindow_FullMethodName:  Operator,
	v1.WindowService_StartNowWindow_FullMethodName: Operator,
	v1.WindowService_CompleteWindow_FullMethodName: Operator,
	v1.WindowService_RollbackWindow_FullMethodName: Operator,
	v1.WindowService_DeleteWindow_FullMethodName:   Operator,
}

// scopedAdmin lists the admin methods that keep to a cluster selector. All others reach the whole fleet.
var scopedAdmin = []string{
	v1.ClusterService_UpdateCluster_FullMethodName,
	v1.ClusterService_AbandonCluster_FullMethodName,
	v1.TokenService_CreateToken_FullMethodName,
	v1.TokenService_GetToken_FullMethodName,
	v1.TokenService_ListTokens_FullMethodName,
	v1.TokenService_RevokeToken_FullMethodName,
	v1.TokenService_DeleteToken_FullMethodName,
}

// LeastRole returns the lowest role that may call a method, and whether the method has a rule at all.
func LeastRole(method string) (least Role, listed bool) {
	least, listed = leastRole[method]
	return least, listed
}

// MayCall goes by the method alone. The method itself checks what it is asked to do.
func (p Principal) MayCall(method string) error {
	least, listed := leastRole[method]
	if !listed {
		return maintenance.Refuse(maintenance.Forbidden, "NO_ACCESS_RULE", "%s has no access rule", method)
	}
	if len(p.Namespaces) > 0 && !slices.Contains(byNamespace, method) {
		return p.RequireAllNamespaces(path.Base(method))
	}
	if err := p.Require(least, path.Base(method)); err != nil || least < Admin || slices.Contains(scopedAdmin, method) {
		return err
	}
	return p.RequireFleet(path.Base(method))
}

// Admit finds out who makes a gRPC call, and whether they may. req is nil for a stream.
func (a *Authenticator) Admit(ctx context.Context, method string, req any) (Principal, error) {
	if least, listed := leastRole[method]; listed && least == Anyone {
		return Principal{}, nil
	}
	principal, err := a.Authenticate(ctx, cmp.Or(metadata.ValueFromIncomingContext(ctx, "authorization")...))
	if err != nil {
		return principal, err
	}
	switch own := principal.Callback; req := req.(type) {
	case *v1.CompleteTaskRequest:
		if own != nil && maintenance.IDIn("windows", req.GetName()) == own.Window+"/tasks/"+own.Task {
			return principal, nil
		}
	case *v1.ReportShutdownRequest:
		// Which nodes a callback token speaks for is in the database, so the method checks that.
		if own != nil || principal.Role == Agent {
			return principal, nil
		}
	}
	return principal, principal.MayCall(method)
}
