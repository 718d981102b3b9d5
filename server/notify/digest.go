package notify

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// spelledOut is how many events of one kind get a line each, before they share one.
	spelledOut = 3
	// maxKinds and maxLine keep a message within what Slack and Jira take.
	maxKinds = 12
	maxLine  = 600
)

// kindOf is the same for the events that one line can sum up.
func kindOf(e *maintenance.Event) string {
	if e.Node == "" || strings.HasPrefix(string(e.Type), "window.") {
		return fmt.Sprint(e.ID)
	}
	return e.Window + " " + string(e.Type)
}

// fitting is how many deliveries, from the first on, one message can take.
func fitting(batch []*maintenance.Delivery) int {
	kinds := map[string]bool{}
	for i, delivery := range batch {
		if kinds[kindOf(&delivery.Event)] = true; len(kinds) > maxKinds {
			return i
		}
	}
	return len(batch)
}

// digest writes events as plain text, a line each.
func (n *Notifier) digest(ctx context.Context, events []*maintenance.Event) string {
	alike := map[string][]string{}
	for _, e := range events {
		alike[kindOf(e)] = append(alike[kindOf(e)], e.Cluster+"/"+e.Node)
	}
	var lines []string
	summed := map[string]bool{}
	for _, e := range events {
		switch nodes := alike[kindOf(e)]; {
		case len(nodes) <= spelledOut:
			lines = append(lines, line(e, sentence(e))+n.evidence(ctx, e))
		case !summed[kindOf(e)]:
			summed[kindOf(e)] = true
			lines = append(lines, line(e, fmt.Sprintf("%d times %s: %s.", len(nodes), e.Type, maintenance.Some(nodes))))
		}
	}
	return strings.Join(lines, "\n")
}

func sentence(e *maintenance.Event) string {
	text := e.Message
	if place := strings.Trim(e.Cluster+"/"+e.Node, "/"); place != "" {
		text = place + ": " + text
	}
	if e.Actor != maintenance.SchedulerActor {
		text += " (by " + e.Actor + ")"
	}
	return text
}

// line folds line breaks, so that nobody's text can pass for another event.
func line(e *maintenance.Event, text string) string {
	about := cmp.Or(e.Window, e.Subject)
	if e.Ticket != "" {
		about += " (" + e.Ticket + ")"
	}
	words := strings.Fields(maintenance.Stamp(e.Time) + " " + about + ": " + text)
	return maintenance.Shorten(maintenance.Printable(strings.Join(words, " ")), maxLine)
}

// evidence follows the event that ends a window.
func (n *Notifier) evidence(ctx context.Context, e *maintenance.Event) string {
	if !maintenance.WindowState(e.State).Final() || string(e.Type) != "window."+strings.ToLower(e.State) {
		return ""
	}
	link := " Report: " + n.config.ExternalURL + "/v1/windows/" + e.Window + ":export"
	detail, err := n.store.Windows.Get(ctx, e.Window)
	if err != nil || string(detail.Window.State) != e.State {
		return link
	}
	p := detail.Window.Status.Progress
	return fmt.Sprintf(" Of %d tasks, %d succeeded, %d failed, %d were skipped and %d cancelled.%s", p.Total,
		p.Succeeded, p.Failed, p.Skipped, p.Cancelled, link)
}
