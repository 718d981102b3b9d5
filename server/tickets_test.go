package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestTicketKeepsOneWindow(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	tickets := v1.NewTicketServiceClient(f.conn)
	send := func(fields string, cancel bool) (*v1.Window, error) {
		return tickets.SyncTicket(f.ctx, &v1.SyncTicketRequest{
			Window: parse(f, &v1.Window{}, `"ticket": "CHG1", `+fields), Cancel: cancel,
		})
	}
	count := func() int {
		return len(got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{Filter: `ticket = "CHG1"`}))(f).GetWindows())
	}
	on := func(day int) string { return fmt.Sprintf(`%s, "startTime": "2100-01-%02dT00:00:00Z"`, allOfEast, day) }
	f.refused(errOf(send(on(1), true)), "NOT_FOUND", "CHG1")
	f.refused(errOf(tickets.SyncTicket(f.ctx, &v1.SyncTicketRequest{})), "INVALID_FIELD", "window.ticket")

	var racers sync.WaitGroup
	for i := range 8 {
		racers.Go(func() {
			if _, err := send(on(1+i%2), false); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	f.equal(count(), 1)

	const moved = `"nodeSelector": "pool=work", "startTime": "2100-01-05T00:00:00Z"`
	window := got(send(moved, false))(f)
	f.equal(fmt.Sprint(window.GetStartTime().AsTime().Day(), window.GetAllNodes(), window.GetClusters()),
		"5 false [east]")
	// A repeat leaves an operator's :startNow in force.
	started := got(f.windows.StartNowWindow(f.ctx, &v1.StartNowWindowRequest{Name: window.GetName()}))(f)
	f.equal(got(send(moved, false))(f).GetEtag(), started.GetEtag())

	for range 2 {
		f.equal(got(send(moved, true))(f).GetState(), v1.Window_CANCELLING)
	}
	for _, late := range []string{moved, on(1), allOfEast + `, "title": "Closed"`} {
		f.equal(len(got(send(late, false))(f).GetWarnings()), 1)
	}
	f.equal(count(), 1)
	f.equal(got(send(on(9), false))(f).GetState(), v1.Window_PLANNED)
	f.equal(count(), 2)

	got(f.book("by-hand", allOfEast+`, "ticket": "CHG1"`))(f)
	f.refused(errOf(send(on(10), false)), "AMBIGUOUS_TICKET", "by-hand")
	got(send(on(10), true))(f)
	cancelling := &v1.ListWindowsRequest{Filter: `state = CANCELLING`}
	f.equal(len(got(f.windows.ListWindows(f.ctx, cancelling))(f).GetWindows()), 3)
}

func TestRecipesInTheDocsWork(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	docs := string(got(os.ReadFile("../docs/integrations.md"))(f))
	const title = `Kernel "6.12"`
	quoted := string(got(json.Marshal(title))(f))
	for recipe, values := range map[string]func(cancel string) []string{
		"ServiceNow": func(cancel string) []string {
			return []string{
				"${number}", "CHG0030001", "${title}", quoted, "${start}", "2100-01-09 02:00:00",
				"${end}", "2100-01-09 06:00:00", "${cancel}", cancel, "${updated}", "2026-01-05 14:30:00",
			}
		},
		"Jira Automation": func(cancel string) []string {
			return []string{
				"{{issue.key}}", "OPS-7", "{{issue.url}}", "https://jira.example/browse/OPS-7",
				"{{issue.summary.asJsonString}}", quoted, "{{issue.Planned start}}",
				"2100-01-09T02:00:00.0+0000", "{{issue.Planned end}}", "2100-01-09T06:00:00.0+0000",
				`{{equals(issue.status.name, "Canceled")}}`, cancel,
				"{{issue.updated}}", "2026-01-05T14:30:00.0+0000",
			}
		},
		"Ansible": func(cancel string) []string {
			return []string{
				"{{ ticket }}", "CHG0030002", `"{{ title }}"`, quoted, "{{ start }}", "2100-01-09T02:00:00Z",
				`"{{ cancel | default(false) | bool }}"`, cancel, "{{ updated }}", "2026-01-05T14:30:00Z",
			}
		},
	} {
		pattern := regexp.MustCompile("(?s)### From " + recipe + "\n.*?```(json|yaml)[^\n]*\n(.*?)```")
		block := pattern.FindStringSubmatch(docs)
		var names []string
		for _, step := range []struct{ cancel, state string }{
			{"false", "PLANNED"}, {"false", "PLANNED"}, {"true", "CANCELLING"},
		} {
			body := strings.NewReplacer(values(step.cancel)...).Replace(block[2])
			if block[1] == "yaml" {
				var play []struct {
					URI struct{ Body json.RawMessage } `json:"ansible.builtin.uri"`
				}
				f.must(yaml.Unmarshal([]byte(body), &play))
				body = string(play[0].URI.Body)
			}
			request := got(http.NewRequestWithContext(t.Context(), http.MethodPost, f.url+"/v1/tickets:sync",
				strings.NewReader(body)))(f)
			request.SetBasicAuth("drydock", testToken)
			response := got(http.DefaultClient.Do(request))(f) //nolint:bodyclose // It is closed below.
			answer, window := got(io.ReadAll(response.Body))(f), &v1.Window{}
			f.must(response.Body.Close())
			if protojson.Unmarshal(answer, window) != nil {
				t.Fatalf("%s: %s", recipe, answer)
			}
			begins := maintenance.Stamp(window.GetStartTime().AsTime())
			f.equal(window.GetState().String()+" "+window.GetTitle()+" "+begins,
				step.state+" "+title+" 2100-01-09T02:00:00Z")
			names = append(names, window.GetName())
			f.equal(window.GetName(), names[0])
		}
	}
}
