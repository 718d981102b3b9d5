package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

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

func optionsOf[T named](resources []T) (options []option) {
	for _, resource := range resources {
		options = append(options, option{idOf(resource.GetName()), idOf(resource.GetName())})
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
	return strconv.FormatBool(f.refusal != nil && formField(schema.RefusedField(f.refusal)) == name)
}

func (v *visit) values(name string) []string { return filled(v.r.Form[name]) }

func filled(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.TrimSpace(value) == "" })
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

// takeSlot moves the form's times to the slot whose button was pressed, if one was. A slot without an end keeps
// their length.
func (v *visit) takeSlot() bool {
	from, until, _ := strings.Cut(v.value("slot"), "/")
	slotStart, slotEnd := fromUnix(from), fromUnix(until)
	if slotStart.IsZero() {
		return false
	}
	if start, end, _ := v.times(); !end.IsZero() {
		v.setTime("endTime", cmp.Or(slotEnd, slotStart.Add(end.Sub(cmp.Or(start, v.now)))))
	}
	v.setTime("startTime", slotStart)
	return true
}

// instant reads a parameter in Unix seconds, and is zero without a valid one.
func (v *visit) instant(name string) time.Time { return fromUnix(v.value(name)) }

func fromUnix(text string) time.Time {
	seconds, err := strconv.ParseInt(text, 10, 38)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// digestOf stands for what a form would send, so that it can be confirmed only as it was shown.
func digestOf(messages ...proto.Message) string {
	hash := sha256.New()
	for _, message := range messages {
		data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message) // A visit has only valid text.
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
