package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/restinput"
)

const (
	longestDuration = 10 * 366 * 24 * time.Hour
	latestYear      = 2200
)

// CheckRequest refuses what protobuf decodes without complaint and no handler could honour: a field or
// an enum number from a newer client, an endless list, a NUL, and times that make no sense.
func CheckRequest(req proto.Message) error {
	if req.ProtoReflect().Descriptor().ParentFile().Package() != "drydock.v1" {
		return nil
	}
	return checkMessage(req.ProtoReflect(), "", true)
}

func checkMessage(m protoreflect.Message, at string, top bool) (err error) {
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return maintenance.Refuse(maintenance.Invalid, "UNKNOWN_FIELD",
			"%s has a field number %d that this server does not know; leave it out, or upgrade the server",
			m.Descriptor().Name(), number)
	}
	switch known := m.Interface().(type) {
	case *timestamppb.Timestamp:
		if year := known.AsTime().Year(); !known.IsValid() || known.GetSeconds() <= 0 || year > latestYear {
			return maintenance.InvalidField(at, maintenance.Stamp(known.AsTime()),
				"is not a time between 1970 and 2200", "2027-01-09T02:00:00Z")
		}
		return nil
	case *durationpb.Duration:
		if d := known.AsDuration(); !known.IsValid() || d < 0 || d > longestDuration {
			return maintenance.InvalidField(at, d.String(), "is negative or longer than 10 years", "30m")
		}
		return nil
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		path := strings.TrimPrefix(at+"."+field.JSONName(), ".")
		// Fields are named as in a REST body, which is the resource itself.
		if top && field.Message() != nil && field.Message().ParentFile().Package() == "drydock.v1" {
			path = ""
		}
		err = checkField(field, value, path)
		return err == nil
	})
	return err
}

func checkField(field protoreflect.FieldDescriptor, value protoreflect.Value, at string) (err error) {
	switch {
	case field.IsMap():
		err = checkCount(value.Map().Len(), at)
		value.Map().Range(func(key protoreflect.MapKey, entry protoreflect.Value) bool {
			err = maintenance.FirstError(
				err, checkValue(field.MapKey(), key.Value(), at), checkValue(field.MapValue(), entry, at),
			)
			return err == nil
		})
	case field.IsList():
		err = checkCount(value.List().Len(), at)
		for i := 0; i < value.List().Len() && err == nil; i++ {
			err = checkValue(field, value.List().Get(i), maintenance.Item(at, i))
		}
	default:
		err = checkValue(field, value, at)
	}
	return err
}

func checkCount(count int, at string) error {
	if count > restinput.MaxListItems {
		return maintenance.WrongField(at,
			fmt.Sprintf("has %d entries, which is over the limit of %d", count, restinput.MaxListItems))
	}
	return nil
}

func checkValue(field protoreflect.FieldDescriptor, value protoreflect.Value, at string) error {
	switch field.Kind() {
	case protoreflect.MessageKind:
		if strings.Count(at, ".") > 3*restinput.MaxDepth {
			return maintenance.WrongField(maintenance.Shorten(at, 60), "is nested too deeply")
		}
		return checkMessage(value.Message(), at, false)
	case protoreflect.StringKind:
		if strings.ContainsRune(value.String(), 0) {
			return maintenance.WrongField(at, "holds a NUL character, which cannot be stored")
		}
	case protoreflect.EnumKind:
		if values := field.Enum().Values(); values.ByNumber(value.Enum()) == nil {
			example := values.Get(min(1, values.Len()-1)).Name()
			return maintenance.InvalidField(at, strconv.Itoa(int(value.Enum())),
				"is not a value that this server knows", string(example))
		}
	default:
	}
	return nil
}
