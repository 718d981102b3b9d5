package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/proto/schema"
)

const (
	localLayout = "2006-01-02T15:04"
	// exactSuffix names the hidden field that has the instant behind a time field's text.
	exactSuffix = "Exact"
)

// form draws fields with the values of the request, so that nothing typed is lost to a refusal.
// Fields are named as in the API, which lets its refusal point at one.
type form struct {
	*visit
	refusal error
}

type option struct{ value, label string }

func plainOptions(values []string) (options []option) {
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

func stateOptions() []option {
	options := []option{{"", "Any"}}
	for _, state := range windowStates {
		options = append(options, option{state.String(), windowLooks[state].label})
	}
	return options
}

func (f form) refuses(name string) string {
	return strconv.FormatBool(f.refusal != nil && schema.RefusedField(f.refusal) == name)
}

func (v *visit) values(name string) []string {
	return slices.DeleteFunc(slices.Clone(v.r.Form[name]), func(value string) bool { return value == "" })
}

func (v *visit) chose(name, value string) bool {
	return slices.ContainsFunc(v.r.Form[name], func(sent string) bool { return strings.EqualFold(sent, value) })
}

// suggest fills in a field that the address has not.
func (v *visit) suggest(name, value string) { v.r.Form.Set(name, cmp.Or(v.value(name), value)) }

func (v *visit) setTime(name string, t time.Time) {
	v.r.Form.Del(name)
	if !t.IsZero() {
		v.r.Form.Set(name, t.In(v.zone).Format(localLayout))
		v.r.Form.Set(name+exactSuffix, t.Format(time.RFC3339Nano))
	}
}

// time reads a time field, which is zero if empty. While its text is as setTime left it, so is its
// instant: the text has no seconds, and cannot tell the two halves of a repeated hour apart.
func (v *visit) time(name string) (time.Time, error) {
	text := v.value(name)
	if text == "" {
		return time.Time{}, nil
	}
	exact, err := time.Parse(time.RFC3339Nano, v.value(name+exactSuffix))
	if err == nil && exact.In(v.zone).Format(localLayout) == text {
		return exact, nil
	}
	t, err := timetext.ParseTime(text, v.zone)
	if err != nil {
		return t, invalid(name, err)
	}
	return t, nil
}

func (v *visit) times() (start, end time.Time, err error) {
	if start, err = v.time("startTime"); err == nil {
		end, err = v.time("endTime")
	}
	return start, end, err
}

// instant reads a parameter in Unix seconds, and is zero without a valid one.
func (v *visit) instant(name string) time.Time {
	seconds, err := strconv.ParseInt(v.value(name), 10, 38)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
