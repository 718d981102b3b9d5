package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const changeImplement = "-1"

var changeStates = map[string]string{
	"-5": "New", "-4": "Assess", "-3": "Authorize", "-2": "Scheduled", "0": "Review", "3": "Closed", "4": "Canceled",
}

var serviceNowGate = kind{
	field:   "serviceNow",
	handles: func(g *maintenance.Gate) bool { return g.ServiceNow != nil },
	check: func(g *maintenance.Gate) error {
		return maintenance.BadField("serviceNow.url", outbound.CheckURL(g.ServiceNow.URL))
	},
	read: readServiceNow,
}

func readServiceNow(ctx context.Context, client *outbound.Client, call Call) (string, error) {
	if call.Window == nil || call.Window.Spec.Ticket == "" {
		return "the window has no ticket; set it to the number of a change request", nil
	}
	number := call.Window.Spec.Ticket
	instance := ServiceNow{Client: client, URL: call.Gate.ServiceNow.URL, Secrets: call.Gate.Secrets}
	change, answer, err := instance.FindChange(ctx, number)
	switch {
	case err != nil:
		return "", err
	case !answer.OK():
		return "", errors.New(answer.Summary())
	case change.State == changeImplement:
		return "", nil
	default:
		state := cmp.Or(changeStates[change.State], fmt.Sprintf("%q", maintenance.Shorten(change.State, 40)))
		return number + " is in the state " + state + "; move it to Implement, or cancel the window", nil
	}
}

// ErrNoSuchTicket means that a ticketing system does not have the ticket.
var ErrNoSuchTicket = errors.New("no such ticket")

// ServiceNow is one instance, and the way to log in to it.
type ServiceNow struct {
	Client  *outbound.Client
	URL     string
	Secrets maintenance.WebhookSecrets
}

// Do sends a request with the instance's credentials.
func (s ServiceNow) Do(ctx context.Context, request outbound.Request) (*outbound.Response, error) {
	request.Headers = s.Secrets.Headers
	if s.Secrets.OAuth != nil {
		own, err := url.JoinPath(s.URL, "oauth_token.do")
		if err != nil {
			return nil, errors.New("the URL is malformed")
		}
		request.OAuth = new(*s.Secrets.OAuth)
		request.OAuth.TokenURL = cmp.Or(request.OAuth.TokenURL, own)
	}
	return s.Client.Do(ctx, request)
}

// Change is a ServiceNow change request.
type Change struct {
	// URL is the record's in the Table API.
	URL   string
	State string
}

// Anything else could be an operator or a script in an encoded query.
var recordName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// FindChange looks a change request up by its number. It has found it if there is no error and the
// answer is OK.
func (s ServiceNow) FindChange(ctx context.Context, number string) (Change, *outbound.Response, error) {
	if !recordName.MatchString(number) {
		return Change{}, nil, fmt.Errorf("%w: %q is not the number of a change request", ErrNoSuchTicket, number)
	}
	table, err := url.Parse(s.URL)
	if err != nil {
		return Change{}, nil, errors.New("the URL is malformed")
	}
	table = table.JoinPath("api/now/table/change_request")
	table.RawQuery = url.Values{
		"sysparm_query": {"number=" + number}, "sysparm_fields": {"sys_id,number,state"}, "sysparm_limit": {"2"},
	}.Encode()
	answer, err := s.Do(ctx, outbound.Request{URL: table.String()})
	if err != nil || !answer.OK() {
		return Change{}, answer, err
	}
	var found struct {
		Result []struct {
			ID     string `json:"sys_id"`
			Number string `json:"number"`
			State  string `json:"state"`
		} `json:"result"`
	}
	// A hibernating instance answers 200 with a web page.
	if json.Unmarshal(answer.Body, &found) != nil || found.Result == nil {
		return Change{}, nil, fmt.Errorf("%s does not answer as ServiceNow does", answer.Host)
	}
	// ServiceNow drops a condition that it cannot apply, and then returns other records.
	if len(found.Result) != 1 || !strings.EqualFold(found.Result[0].Number, number) ||
		!recordName.MatchString(found.Result[0].ID) {
		return Change{}, nil, fmt.Errorf("%w: %s does not show exactly one change request %s", ErrNoSuchTicket,
			answer.Host, number)
	}
	table.RawQuery = "sysparm_fields=sys_id"
	return Change{URL: table.JoinPath(found.Result[0].ID).String(), State: found.Result[0].State}, answer, nil
}
