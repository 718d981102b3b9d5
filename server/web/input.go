package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	localLayout = "2006-01-02T15:04"
	// exactSuffix names the hidden field that has the instant behind a time field's text.
	exactSuffix = "Exact"
)

// input is what a request's address and form say, with times on the viewer's clock.
type input struct {
	clock
	r *http.Request
}

func (in input) posted() bool { return in.r.Method == http.MethodPost }

func (in input) value(name string) string { return strings.TrimSpace(in.r.Form.Get(name)) }

func (in input) values(name string) []string { return filled(in.r.Form[name]) }

func filled(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.TrimSpace(value) == "" })
}

func (in input) chose(name, value string) bool {
	return slices.ContainsFunc(in.r.Form[name], func(sent string) bool { return strings.EqualFold(sent, value) })
}

// suggest fills in a field that the address has not.
func (in input) suggest(name, value string) { in.r.Form.Set(name, cmp.Or(in.value(name), value)) }

func (in input) setTime(name string, t time.Time) {
	in.r.Form.Del(name)
	if !t.IsZero() {
		in.r.Form.Set(name, t.In(in.zone).Format(localLayout))
		in.r.Form.Set(name+exactSuffix, t.Format(time.RFC3339Nano))
	}
}

// time reads a time field, which is zero if empty. While its text is as setTime left it, so is its
// instant: the text has no seconds, and cannot tell the two halves of a repeated hour apart.
func (in input) time(name string) (time.Time, error) {
	text := in.value(name)
	if text == "" {
		return time.Time{}, nil
	}
	exact, err := time.Parse(time.RFC3339Nano, in.value(name+exactSuffix))
	if err == nil && exact.In(in.zone).Format(localLayout) == text {
		return exact, nil
	}
	t, err := timetext.ParseTime(text, in.zone)
	if err != nil {
		return t, invalid(name, err)
	}
	return t, nil
}

func (in input) times() (start, end time.Time, err error) {
	if start, err = in.time("startTime"); err == nil {
		end, err = in.time("endTime")
	}
	return start, end, err
}

// takeSlot moves the form's times to the slot whose button was pressed, if one was. A slot without an end keeps
// their length.
func (in input) takeSlot() bool {
	from, until, _ := strings.Cut(in.value("slot"), "/")
	slotStart, slotEnd := fromUnix(from), fromUnix(until)
	if slotStart.IsZero() {
		return false
	}
	if start, end, _ := in.times(); !end.IsZero() {
		in.setTime("endTime", cmp.Or(slotEnd, slotStart.Add(end.Sub(cmp.Or(start, in.now)))))
	}
	in.setTime("startTime", slotStart)
	return true
}

// instant reads a parameter in Unix seconds, and is zero without a valid one.
func (in input) instant(name string) time.Time { return fromUnix(in.value(name)) }

func fromUnix(text string) time.Time {
	seconds, err := strconv.ParseInt(text, 10, 38)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// next is where to go after a form: a page of this site, whatever the parameter says.
func (in input) next(fallback string) string { return cmp.Or(localPath(in.value("next")), fallback) }

func localPath(address string) string {
	// Browsers read a backslash as a slash, and drop tabs and line breaks, which Parse refuses.
	_, err := url.Parse(address)
	rooted := strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//")
	if err != nil || !rooted || strings.Contains(address, `\`) {
		return ""
	}
	return address
}
