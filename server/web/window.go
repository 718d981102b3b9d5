package web

import (
	"cmp"
	"fmt"
	"mime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	tasksOnPage  = 100
	eventsOnPage = 30
)

// windowDetail is what a window's page shows.
type windowDetail struct {
	*v1.Window
	tasks, shown []*v1.Task
	// tails are the last lines of the runs under way, by task.
	tails  map[string]string
	paging paging
	events *v1.ListEventsResponse
}

func windowPage(v *visit) (_ page, err error) {
	d := &windowDetail{}
	if d.Window, err = v.window(); err != nil {
		return page{}, err
	}
	var group errgroup.Group
	group.Go(func() (err error) { d.tasks, err = v.api.allTasks(v.ctx, d.GetName(), ""); return err })
	group.Go(func() (err error) {
		// Earlier events are those of a deleted window that had the same ID.
		filter := fmt.Sprintf("window = %q AND time >= %q",
			idOf(d.GetName()), timeOf(d.GetCreateTime()).Format(time.RFC3339Nano))
		d.events, err = v.api.events.ListEvents(v.ctx, &v1.ListEventsRequest{
			Filter: filter, OrderBy: "time desc", PageSize: eventsOnPage, PageToken: v.value("events"),
		})
		return err
	})
	if err := group.Wait(); err != nil {
		return page{}, err
	}
	sortTasks(d.tasks, len(d.tasks) > tasksOnPage)
	d.shown, d.paging = pageOf(v, d.tasks, tasksOnPage)
	if d.tails, err = v.liveLogs(d.shown); err != nil {
		return page{}, err
	}
	return page{title: titleOf(d.Window), section: "Calendar", live: true, body: windowView(v, d)}, nil
}

func (v *visit) window() (*v1.Window, error) {
	return v.api.windows.GetWindow(v.ctx, &v1.GetWindowRequest{Name: "windows/" + v.r.PathValue("window")})
}

func (v *visit) decision(d *v1.Window_Decision) string {
	if d == nil {
		return ""
	}
	return d.GetActor() + ", " + v.moment(timeOf(d.GetTime()))
}

func workOf(w *v1.Window) string {
	switch s := w.GetStrategy(); {
	case s.GetSurge() != nil:
		return "Replace, by surge"
	case s.GetBlueGreen() != nil:
		return "Replace, blue-green"
	default:
		return w.GetAction()
	}
}

// stepsOf has a line for each step.
func stepsOf(w *v1.Window) string {
	var lines []string
	for _, step := range w.GetSteps() {
		lines = append(lines, words(step.GetPhase())+": "+cmp.Or(step.GetName(), step.GetAction()))
	}
	return strings.Join(lines, "\n")
}

func pairsOf(values map[string]string) string {
	var pairs []string
	for key, value := range values {
		pairs = append(pairs, key+"="+value)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func lateNodesOf(w *v1.Window) string {
	var names []string
	for _, late := range w.GetLateNodes() {
		names = append(names, late.GetCluster()+"/"+late.GetNode())
	}
	return few(names)
}

func downloadReport(v *visit) (page, error) {
	id, extension := v.r.PathValue("window"), v.r.PathValue("format")
	format, known := map[string]v1.ExportReportRequest_Format{
		"md": v1.ExportReportRequest_MARKDOWN, "csv": v1.ExportReportRequest_CSV,
	}[extension]
	if !known {
		return page{}, errNoSuchPage
	}
	report, err := v.api.reports.ExportReport(v.ctx, &v1.ExportReportRequest{
		Name: "windows/" + id, Format: format, TimeZone: v.zone.String(),
	})
	if err != nil {
		return page{}, err
	}
	v.w.Header().Set("Content-Type", report.GetContentType())
	v.w.Header().Set("Content-Disposition",
		mime.FormatMediaType("attachment", map[string]string{"filename": id + "." + extension}))
	return page{file: report.GetData()}, nil
}
