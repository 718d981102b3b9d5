package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// A window's page shows the last lines of its first few runs. Each task's own page has the rest.
const (
	logsOnPage  = 5
	linesOnPage = 12
)

// liveLogs has what the runs that are under way have printed, by the names of their tasks.
func (v *visit) liveLogs(tasks []*v1.Task) (map[string]string, error) {
	running := slices.DeleteFunc(slices.Clone(tasks), func(t *v1.Task) bool {
		return t.GetAction() == "" || maintenance.WaitsForPerson(t.GetAction())
	})
	tails := map[string]string{}
	for _, t := range running[:min(len(running), logsOnPage)] {
		logs, err := v.api.tasks.GetTaskLogs(v.ctx, &v1.GetTaskLogsRequest{Name: t.GetName(), FromRun: t.GetRun()})
		if err != nil {
			return nil, err
		}
		for _, run := range logs.GetRuns() {
			lines := strings.Split(strings.TrimRight(run.GetTail(), "\n"), "\n")
			tails[t.GetName()] = strings.Join(lines[max(0, len(lines)-linesOnPage):], "\n")
		}
	}
	return tails, nil
}

func logsPage(v *visit) (page, error) {
	w, err := v.window()
	if err != nil {
		return page{}, err
	}
	t, err := v.api.tasks.GetTask(v.ctx, &v1.GetTaskRequest{Name: w.GetName() + "/tasks/" + v.r.PathValue("task")})
	if err != nil {
		return page{}, err
	}
	logs, err := v.api.tasks.GetTaskLogs(v.ctx, &v1.GetTaskLogsRequest{Name: t.GetName()})
	title := fmt.Sprintf("Logs of %s in %s", subjectOf(t), t.GetCluster())
	return page{title: title, section: "Calendar", live: true, body: logsView(v, title, ownedTask{t, w}, logs)}, err
}
