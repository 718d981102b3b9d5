package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/api/httpbody"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/report"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

const reportPage = 1000

var overrideEvents = []maintenance.EventType{
	maintenance.WindowOverridden, maintenance.PodDeleted, maintenance.TaskSkipRequested, maintenance.TaskReleased,
}

type reportService struct {
	v1.UnimplementedReportServiceServer
	store *store.Store
}

func (s *reportService) GetReport(ctx context.Context, req *v1.GetReportRequest) (*v1.Report, error) {
	id, err := idOf("windows", req.GetName())
	if err != nil {
		return nil, err
	}
	detail, err := s.store.Windows.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &v1.Report{Window: windowToProto(detail.Window)}
	for _, share := range detail.Shares {
		if store.ReachOf(ctx).Has(share.Cluster) {
			r.Waits = append(r.Waits, each(share.Waits, func(w maintenance.Wait) *v1.Report_Wait {
				w.Cluster = share.Cluster
				return waitToProto(w)
			})...)
		}
	}
	for query := (listing.Query{PageSize: reportPage}); ; {
		page, err := s.store.Tasks.ListWhole(ctx, id, query)
		if err != nil {
			return nil, err
		}
		for _, task := range page.Items {
			r.Entries = append(r.Entries, &v1.Report_Entry{
				Task: fullTaskToProto(task, nil), Waits: each(task.Waits, waitToProto),
			})
		}
		if query.PageToken = page.Next; page.Next == "" {
			return r, s.addEvents(ctx, r, detail.Window)
		}
	}
}

func (s *reportService) addEvents(ctx context.Context, r *v1.Report, w *maintenance.Window) error {
	// Earlier events are those of a deleted window that had the same ID.
	filter := fmt.Sprintf(`window = %q AND time >= %q AND (type = "window.*" OR type = %q OR type = %q OR actor != %q)`,
		w.ID, w.CreateTime.Format(time.RFC3339Nano),
		maintenance.PodDeleted, maintenance.TaskFailed.EventType(), maintenance.SchedulerActor)
	query := listing.Query{PageSize: reportPage, Filter: filter}
	for {
		page, err := s.store.Events.List(ctx, query)
		if err != nil {
			return err
		}
		for _, event := range page.Items {
			switch {
			case event.Type == maintenance.WindowApproved:
				r.Approvals = append(r.Approvals, eventToProto(event))
			case event.Type == maintenance.TaskFailed.EventType():
				r.Failures = append(r.Failures, eventToProto(event))
			case slices.Contains(overrideEvents, event.Type), event.Type == maintenance.TaskSkipped.EventType():
				r.Overrides = append(r.Overrides, eventToProto(event))
			case event.Actor != auth.CallbackActor || strings.HasPrefix(string(event.Type), "window."):
				r.History = append(r.History, eventToProto(event))
			}
		}
		if query.PageToken = page.Next; page.Next == "" {
			break
		}
	}
	// The window itself knows of these two, also after retention has dropped their events.
	if approval := w.Control.Approval; approval.Made() && len(r.GetApprovals()) == 0 {
		r.Approvals = append(r.Approvals, &v1.Event{
			Type: string(maintenance.WindowApproved), Actor: approval.By, Time: timeToProto(approval.Time),
			Message: "The window was approved.", Settings: maintenance.Settings(cmp.Or(w.Control.Approved, &w.Spec)),
		})
	}
	if len(r.GetOverrides()) == 0 {
		if start := w.Control.StartNow; start.Made() {
			r.Overrides = append(r.Overrides, &v1.Event{
				Type: string(maintenance.WindowOverridden), Actor: start.By, Time: timeToProto(start.Time),
				Message: "The window was started regardless of hours and exclusions.",
			})
		}
		for _, override := range w.Spec.Overrides() {
			r.Overrides = append(r.Overrides, &v1.Event{Type: string(maintenance.WindowOverridden), Message: override})
		}
	}
	return nil
}

func (s *reportService) ExportReport(ctx context.Context, req *v1.ExportReportRequest) (*httpbody.HttpBody, error) {
	zone, err := timetext.LoadZone(req.GetTimeZone())
	if err != nil {
		return nil, maintenance.InvalidField("timeZone", req.GetTimeZone(), "is not an IANA time zone", "Europe/Berlin")
	}
	r, err := s.GetReport(ctx, &v1.GetReportRequest{Name: req.GetName()})
	if err != nil {
		return nil, err
	}
	if req.GetFormat() == v1.ExportReportRequest_CSV {
		data, err := report.CSV(r, zone)
		return &httpbody.HttpBody{ContentType: "text/csv; charset=utf-8", Data: data}, err
	}
	return &httpbody.HttpBody{ContentType: "text/markdown; charset=utf-8", Data: report.Markdown(r, zone)}, nil
}

func waitToProto(w maintenance.Wait) *v1.Report_Wait {
	return &v1.Report_Wait{Blocker: blockerToProto(w.Blocker), EndTime: timeToProto(w.Until)}
}
