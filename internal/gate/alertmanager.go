package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

var alertmanagerGate = kind{
	field:   "alertmanager",
	handles: func(g *maintenance.Gate) bool { return g.Alertmanager != nil },
	check: func(g *maintenance.Gate) error {
		if warmUp := warmUpOf(g.Alertmanager); warmUp < 0 {
			return maintenance.InvalidField("alertmanager.warmUp", warmUp.String(), "is negative", "150s")
		}
		_, err := alertFilters(g.Alertmanager.Matchers)
		return cmp.Or(maintenance.BadField("alertmanager.url", outbound.CheckURL(g.Alertmanager.URL)), err)
	},
	read: readAlertmanager,
}

// signals are the alerts that monitoring stacks fire for their own workings, while all is well.
var signals = []string{"Watchdog", "DeadMansSwitch", "InfoInhibitor"}

func readAlertmanager(ctx context.Context, client *outbound.Client, call Call) (string, error) {
	gate := call.Gate.Alertmanager
	filters, err := alertFilters(gate.Matchers)
	if err != nil {
		return "", err
	}
	// An inhibited alert counts: it is firing, and nobody has said that it may be ignored.
	answer, err := getAPI(ctx, client, call.Gate, gate.URL, "/api/v2/alerts", url.Values{
		"active": {"true"}, "inhibited": {"true"}, "unprocessed": {"true"}, "silenced": {"true"}, "filter": filters,
	})
	if err != nil {
		return "", err
	}
	if !answer.OK() {
		return "", errors.New(answer.Summary())
	}
	var alerts []alert
	if json.Unmarshal(answer.Body, &alerts) != nil || alerts == nil {
		return "", fmt.Errorf("%s does not answer as Alertmanager does", answer.Host)
	}
	alerts = slices.DeleteFunc(alerts, func(a alert) bool {
		name := a.Labels["alertname"]
		return slices.Contains(signals, name) && !slices.Contains(filters, "alertname="+strconv.Quote(name))
	})
	if alerts, err = unsilenced(ctx, client, call.Gate, alerts); err != nil {
		return "", err
	}
	if len(alerts) == 0 {
		// This comes second, so that a restart between the two requests closes the gate.
		return warmingUp(ctx, client, call.Gate)
	}
	var names []string
	for _, alert := range alerts {
		names = append(names, maintenance.Shorten(cmp.Or(alert.Labels["alertname"], seriesName(alert.Labels)), 160))
	}
	return "alerts are firing: " + firstFew(names) + "; resolve or silence them", nil
}

// An unquoted value may contain no comma or quote. Alertmanager would take `a=b,c=d` as one label with
// an odd value, which matches no alert and so leaves the gate open for good.
var matcherPattern = regexp.MustCompile(
	`^\s*([a-zA-Z_][a-zA-Z0-9_]*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|([^"',=~\s{}][^"',\s]*))\s*$`)

// unescape reads a quoted value as Alertmanager does, which keeps the backslash of `\d`.
var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")

// alertFilters writes each matcher in the one form that old and new Alertmanagers read alike.
func alertFilters(matchers []string) ([]string, error) {
	var filters []string
	for i, matcher := range matchers {
		refuse := func(problem string) error {
			return maintenance.InvalidField(fmt.Sprintf("alertmanager.matchers[%d]", i), matcher, problem,
				`severity=~"critical|page"`)
		}
		parts := matcherPattern.FindStringSubmatch(matcher)
		if parts == nil {
			return nil, refuse("is not one label, one of = != =~ !~, and one value")
		}
		name, operator, value := parts[1], parts[2], cmp.Or(parts[4], unescape.Replace(parts[3]))
		if strings.HasSuffix(operator, "~") {
			if _, err := regexp.Compile(value); err != nil {
				return nil, refuse("has a value that is not a regular expression")
			}
		}
		filters = append(filters, name+operator+strconv.Quote(value))
	}
	return filters, nil
}
