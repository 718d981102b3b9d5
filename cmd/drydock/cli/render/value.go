package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Duration writes a length of time to the second, or to the millisecond if it is shorter than that.
func Duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return timetext.FormatDuration(d.Round(time.Second))
}

// stamp writes RFC 3339 in UTC for a nil zone.
func stamp(t *timestamppb.Timestamp, zone *time.Location) string {
	if zone == nil {
		return t.AsTime().Format(time.RFC3339)
	}
	return t.AsTime().In(zone).Format("2006-01-02 15:04:05 MST")
}

// fieldText writes a field on one line. One that is not set is empty, except for numbers and booleans.
func fieldText(message protoreflect.Message, field protoreflect.FieldDescriptor, zone *time.Location) string {
	value := message.Get(field)
	var parts []string
	switch {
	case field.IsMap():
		value.Map().Range(func(key protoreflect.MapKey, entry protoreflect.Value) bool {
			parts = append(parts, key.String()+"="+valueText(entry, field.MapValue(), zone))
			return true
		})
		slices.Sort(parts)
	case field.IsList():
		for i := range value.List().Len() {
			parts = append(parts, valueText(value.List().Get(i), field, zone))
		}
	case message.Has(field) || field.Message() == nil && field.Enum() == nil:
		return valueText(value, field, zone)
	}
	return strings.Join(parts, ",")
}

func valueText(value protoreflect.Value, field protoreflect.FieldDescriptor, zone *time.Location) string {
	if field.Enum() != nil {
		if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			return string(known.Name())
		}
	}
	if field.Message() == nil {
		return fmt.Sprint(value.Interface())
	}
	switch message := value.Message().Interface().(type) {
	case *timestamppb.Timestamp:
		return stamp(message, zone)
	case *durationpb.Duration:
		return Duration(message.AsDuration())
	default:
		if !schema.Nested(field) {
			return protojson.MarshalOptions{}.Format(message)
		}
		var parts []string
		for _, inner := range schema.Fields(field.Message()) {
			if value.Message().Has(inner) {
				parts = append(parts, fieldText(value.Message(), inner, zone))
			}
		}
		return strings.Join(parts, " ")
	}
}

// pathText writes the field at a dotted path. Past a list, it writes that field of each item.
func pathText(message protoreflect.Message, path string, zone *time.Location) string {
	head, rest, deeper := strings.Cut(path, ".")
	field := message.Descriptor().Fields().ByJSONName(head)
	switch {
	case field == nil:
		return ""
	case !deeper:
		return fieldText(message, field, zone)
	case !message.Has(field):
		return ""
	case !field.IsList():
		return pathText(message.Get(field).Message(), rest, zone)
	}
	var parts []string
	for list, i := message.Get(field).List(), 0; i < list.Len(); i++ {
		if text := pathText(list.Get(i).Message(), rest, zone); text != "" && !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ",")
}

// State returns a resource's state, or "" if it has none.
func State(message proto.Message) string {
	return pathText(message.ProtoReflect(), "state", time.Local)
}
