package web

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/apierror"
)

// explanation is an error as the pages show it.
type explanation struct {
	title, text string
	// slot is empty unless a time was refused and this one would do.
	slot recurrence.Interval
}

const safeToRepeat = "It is safe to try again."

// byReason gives a reason its title, and a text where the API's own is meant for programs.
var byReason = map[string]explanation{
	"NO_PERMITTED_TIME":  {title: "No work is permitted at that time"},
	"GROUP_NEVER_FITS":   {title: "The nodes can never go together"},
	"WRONG_WINDOW_STATE": {title: "The window does not allow that now"},
	"WRONG_TASK_STATE":   {title: "The task does not allow that now"},
	"SELF_APPROVAL":      {title: "Someone else has to approve"},
	"STALE_ATTEMPT": {
		title: "The task has moved on", text: "It is at another step or attempt now. Close this form and look again.",
	},
	"ETAG_MISMATCH": {
		title: "It has changed since you looked",
		text:  "Nothing was done. Close this form, look at what has changed, and open it again.",
	},
	"REQUEST_ID_REUSED": {
		title: "This form has already gone through",
		text:  "It was carried out as you first sent it, without the later edits. Close it to see the result.",
	},
	"DEADLINE_EXCEEDED":    {title: "The server ran out of time", text: safeToRepeat},
	"DATABASE_UNAVAILABLE": {title: "The database is not available", text: safeToRepeat},
}

var byCode = map[codes.Code]string{
	codes.NotFound: "Not found", codes.PermissionDenied: "Not allowed", codes.Unauthenticated: "Not signed in",
	codes.InvalidArgument: "There is a mistake", codes.AlreadyExists: "That exists already",
	codes.FailedPrecondition: "That is not possible now", codes.Unavailable: "Not available just now",
	codes.ResourceExhausted: "The server is busy",
}

var exampleInJSON = regexp.MustCompile(`; for example "\w+": .*$`)

// explain is the one place where an error becomes words on a page. Its reason gives the title, its field
// the label, and its details the slot.
func (v *visit) explain(err error) explanation {
	info, field := apierror.InfoOf(err), schema.RefusedField(err)
	e := byReason[info.GetReason()]
	if field != "" {
		e.title = cmp.Or(e.title, "Check "+quoted(labelOf(field)))
	}
	e.title = cmp.Or(e.title, byCode[status.Code(err)], "That did not work")
	if e.text == "" {
		e.text = v.sentence(exampleInJSON.ReplaceAllString(messageOf(err), ""), field)
	}
	e.slot.Start, _ = time.Parse(time.RFC3339, info.GetMetadata()[maintenance.DetailSlotStart])
	e.slot.End, _ = time.Parse(time.RFC3339, info.GetMetadata()[maintenance.DetailSlotEnd])
	return e
}

// sentence makes one of a refusal's message, which may begin with the path of its field.
func (v *visit) sentence(message, field string) string {
	text := v.prose(message)
	if rest, found := strings.CutPrefix(message, field+": "); found && field != "" {
		text = v.prose(rest)
	} else if rest, found := strings.CutPrefix(message, field+" "); found && field != "" {
		text = quoted(labelOf(field)) + v.prose(" "+rest)
	}
	// A token's name, such as "token:ci", is not a word to put a capital on.
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, ":/@") {
		text = capital(text)
	}
	return strings.TrimSuffix(text, ".") + "."
}

// invalid refuses a value of a form or an address in the way that the API refuses a field.
func invalid(field string, cause error) error {
	return apierror.New(codes.InvalidArgument, "INVALID_FIELD", field+": "+cause.Error(), field).Err()
}

func messageOf(err error) string { return status.Convert(err).Message() }
