package maintenance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

// An event stays small enough to be kept in every watcher's buffer.
const (
	maxEventChanges = 50
	maxEventValue   = 2000
)

// FieldChange is one setting before and after an edit. A value that is not set is empty.
type FieldChange struct {
	Field    string `json:"field"`
	OldValue string `json:"oldValue,omitzero"`
	NewValue string `json:"newValue,omitzero"`
}

func (c FieldChange) String() string {
	show := func(value string) string { return Shorten(cmp.Or(value, "unset"), 120) }
	return c.Field + " from " + show(c.OldValue) + " to " + show(c.NewValue)
}

// Settings writes out what is set in a stored value, by paths such as "steps[0].action". It goes by the
// stored form, which has every field that is added later, and no secret.
func Settings(value any) map[string]string {
	settings := map[string]string{}
	flatten(settings, "", reflect.Indirect(reflect.ValueOf(value)))
	if action, is := value.(*Action); is {
		action.Settings.flatten(settings, action.Kind)
	}
	return settings
}

// FieldChanges lists the settings in which two stored values differ.
func FieldChanges(before, after any) []FieldChange {
	old, fresh := Settings(before), Settings(after)
	all := maps.Clone(old)
	maps.Copy(all, fresh)
	var changes []FieldChange
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if old[field] != fresh[field] {
			changes = append(changes, FieldChange{Field: field, OldValue: old[field], NewValue: fresh[field]})
		}
	}
	return changes
}

// Edited ends the event's message with the changes, and keeps them as data too. Hidden names what has
// changed and must not be shown.
func (e Event) Edited(changes []FieldChange, hidden ...string) Event {
	var parts []string
	for _, change := range changes[:min(len(changes), maxEventChanges)] {
		change.OldValue = Shorten(change.OldValue, maxEventValue)
		change.NewValue = Shorten(change.NewValue, maxEventValue)
		e.Changes, parts = append(e.Changes, change), append(parts, change.String())
	}
	if more := len(changes) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	e.Message = strings.TrimSuffix(e.Message, ".") + ": " +
		Shorten(strings.Join(append(parts, hidden...), "; "), 3000) + "."
	return e
}

func flatten(into map[string]string, path string, value reflect.Value) {
	if value.IsZero() {
		return
	}
	if text, plain := settingText(value); plain {
		into[path] = text
		return
	}
	below := func(name string) string { return strings.Trim(path+"."+name, ".") }
	switch value.Kind() {
	case reflect.Pointer:
		flatten(into, path, value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			flatten(into, Item(path, i), value.Index(i))
		}
	case reflect.Map:
		for key, entry := range value.Seq2() {
			into[below(fmt.Sprint(key))] = cmp.Or(fmt.Sprint(entry), `""`)
		}
	default:
		for field, part := range value.Fields() {
			// An embedded struct has no name, and so lends its fields to the one around it.
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && field.IsExported() {
				flatten(into, below(name), part)
			}
		}
	}
}

// settingText writes a value that has no parts worth a path of their own.
func settingText(value reflect.Value) (text string, plain bool) {
	// A pointer tells false and zero from unset.
	switch known := reflect.Indirect(value).Interface().(type) {
	case time.Time:
		return known.UTC().Format(time.RFC3339Nano), true
	case time.Duration:
		return timetext.FormatDuration(known), true
	case json.RawMessage:
		return string(known), true
	case []string:
		return strings.Join(known, ", "), true
	}
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct, reflect.Slice, reflect.Map:
		return "", false
	default:
		return fmt.Sprint(value.Interface()), true
	}
}
