// Package api has the gRPC services, by resource, and the conversions between their messages and plain values.
//
// A new resource needs a proto file, a service (see gates.go for one that is stored as written), a line in
// [Services], and a role for each method in package auth.
package api

import (
	"context"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/internal/kube"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/eventlog"
	"github.com/drydock-k8s/drydock/server/notify"
	"github.com/drydock-k8s/drydock/store"
)

// Config has what the services need. Each takes only its own part.
type Config struct {
	Store      *store.Store
	Booker     *booking.Booker
	Forecaster *forecaster.Forecaster
	Notifier   *notify.Notifier
	Tail       *eventlog.Tail
	// Limits bound the requests that a probe sends to a cluster.
	Limits      kube.Limits
	ExternalURL string
	// Stopping is closed when shutdown begins, which ends the streams.
	Stopping <-chan struct{}
}

// Service is one gRPC service, and the function that adds its REST routes.
type Service struct {
	Description *grpc.ServiceDesc
	Handler     any
	AddRoutes   func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error
}

// Services returns the whole API.
func Services(c Config) []Service {
	db := c.Store
	return []Service{
		{&v1.ActionService_ServiceDesc, newActionService(db, c.Booker), v1.RegisterActionServiceHandler},
		{&v1.ChannelService_ServiceDesc, newChannelService(db), v1.RegisterChannelServiceHandler},
		{&v1.ReleaseService_ServiceDesc, &releaseService{store: db}, v1.RegisterReleaseServiceHandler},
		{
			&v1.ClusterService_ServiceDesc, &clusterService{store: db, limits: c.Limits},
			v1.RegisterClusterServiceHandler,
		},
		{
			&v1.EventService_ServiceDesc, &eventService{store: db, tail: c.Tail, stopping: c.Stopping},
			v1.RegisterEventServiceHandler,
		},
		{&v1.GateService_ServiceDesc, newGateService(db), v1.RegisterGateServiceHandler},
		{&v1.NodeService_ServiceDesc, &nodeService{store: db, booker: c.Booker}, v1.RegisterNodeServiceHandler},
		{
			&v1.CalendarService_ServiceDesc, &calendarService{store: db, booker: c.Booker, forecaster: c.Forecaster},
			v1.RegisterCalendarServiceHandler,
		},
		{
			&v1.ExclusionService_ServiceDesc, &exclusionService{store: db, booker: c.Booker, forecaster: c.Forecaster},
			v1.RegisterExclusionServiceHandler,
		},
		{
			&v1.FeedService_ServiceDesc, &feedService{store: db, externalURL: c.ExternalURL},
			v1.RegisterFeedServiceHandler,
		},
		{
			&v1.PolicyService_ServiceDesc, &policyService{store: db, forecaster: c.Forecaster},
			v1.RegisterPolicyServiceHandler,
		},
		{
			&v1.ScheduleService_ServiceDesc, &scheduleService{store: db, booker: c.Booker},
			v1.RegisterScheduleServiceHandler,
		},
		{&v1.SetService_ServiceDesc, &setService{store: db}, v1.RegisterSetServiceHandler},
		{&v1.RestoreService_ServiceDesc, &restoreService{store: db}, v1.RegisterRestoreServiceHandler},
		{
			&v1.TaskService_ServiceDesc, &taskService{store: db, forecaster: c.Forecaster},
			v1.RegisterTaskServiceHandler,
		},
		{
			&v1.SubscriptionService_ServiceDesc, newSubscriptionService(db, c.Notifier),
			v1.RegisterSubscriptionServiceHandler,
		},
		{&v1.TicketService_ServiceDesc, &ticketService{store: db, booker: c.Booker}, v1.RegisterTicketServiceHandler},
		{&v1.TokenService_ServiceDesc, newTokenService(db), v1.RegisterTokenServiceHandler},
		{
			&v1.WindowService_ServiceDesc, &windowService{store: db, booker: c.Booker, forecaster: c.Forecaster},
			v1.RegisterWindowServiceHandler,
		},
		{
			&v1.WorkloadService_ServiceDesc, &workloadService{store: db, forecaster: c.Forecaster},
			v1.RegisterWorkloadServiceHandler,
		},
		// The gateway tries the latest route first, and GetWindow's would take ":report" for part of the ID.
		{&v1.ReportService_ServiceDesc, &reportService{store: db}, v1.RegisterReportServiceHandler},
	}
}
