package api

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Most fields are stored under the name that the API has for them, and those need no converter. A field with
// no stored name, such as a secret, is never shown. One that is output only is never read.

// messageOf returns an M with the fields that it shares with each of the stored values.
func messageOf[M proto.Message](values ...any) (message M) {
	mirror := message.ProtoReflect().New()
	for _, value := range values {
		show(reflect.Indirect(reflect.ValueOf(value)), mirror)
	}
	message, _ = mirror.Interface().(M)
	return message
}

// definitionToProto is messageOf with the name, the times and the etag.
func definitionToProto[M proto.Message](d maintenance.Definition) M {
	meta := d.Metadata()
	return messageOf[M](d, struct {
		Name       string    `json:"name"`
		CreateTime time.Time `json:"createTime"`
		UpdateTime time.Time `json:"updateTime"`
		Etag       string    `json:"etag"`
	}{maintenance.NameOf(d), meta.CreateTime, meta.UpdateTime, meta.Etag()})
}

// valueOf returns a T with the fields that it shares with a message, which may be nil.
func valueOf[T any](message proto.Message) *T {
	value := new(T)
	read(message.ProtoReflect(), reflect.ValueOf(value).Elem())
	return value
}

// sharedFields has what shared returned for each pair of types, since lists convert thousands of values.
var sharedFields sync.Map

// shared finds in a struct, by its index, each field that a message has too.
func shared(stored reflect.Type, message protoreflect.MessageDescriptor) []sharedField {
	known, _ := sharedFields.Load([2]any{stored, message})
	found, cached := known.([]sharedField)
	if cached {
		return found
	}
	for _, part := range reflect.VisibleFields(stored) {
		name, _, _ := strings.Cut(part.Tag.Get("json"), ",")
		if name == "anchor" {
			name = "startTime"
		}
		if field := message.Fields().ByJSONName(name); field != nil {
			found = append(found, sharedField{field, part.Index})
		}
	}
	sharedFields.Store([2]any{stored, message}, found)
	return found
}

type sharedField struct {
	protoreflect.FieldDescriptor
	index []int
}

func show(value reflect.Value, into protoreflect.Message) {
	if strategy, is := reflect.TypeAssert[maintenance.Strategy](value); is && strategy.Replaces() {
		into = into.Mutable(schema.Find(into.Descriptor(), string(strategy.Kind))).Message()
	}
	for _, pair := range shared(value.Type(), into.Descriptor()) {
		switch field, part := pair.FieldDescriptor, value.FieldByIndex(pair.index); {
		case part.IsZero():
		case field.IsMap():
			for key, entry := range part.Seq2() {
				into.Mutable(field).Map().Set(shown(key, field.MapKey()).MapKey(), shown(entry, field.MapValue()))
			}
		case field.IsList():
			for _, item := range part.Seq2() {
				into.Mutable(field).List().Append(shown(item, field))
			}
		default:
			into.Set(field, shown(reflect.Indirect(part), field))
		}
	}
}

// shown converts one value of a field.
func shown(value reflect.Value, field protoreflect.FieldDescriptor) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.StringKind:
		return protoreflect.ValueOf(value.String())
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(value.Bool())
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(count(int(value.Int())))
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(enumNumber(field.Enum(), value.String()))
	default:
	}
	var message proto.Message
	switch known := value.Interface().(type) {
	case time.Time:
		message = timestamppb.New(known)
	case time.Duration:
		message = durationpb.New(known)
	default:
		message = schema.New(field.Message())
		show(value, message.ProtoReflect())
	}
	return protoreflect.ValueOf(message.ProtoReflect())
}

func read(message protoreflect.Message, into reflect.Value) {
	if strategy, is := reflect.TypeAssert[*maintenance.Strategy](into.Addr()); is {
		for kind, settings := range message.Range {
			strategy.Kind, message = maintenance.StrategyKind(kind.JSONName()), settings.Message()
		}
	}
	for _, pair := range shared(into.Type(), message.Descriptor()) {
		field, part := pair.FieldDescriptor, into.FieldByIndex(pair.index)
		switch value := message.Get(field); {
		case !message.Has(field) || !schema.Writable(field):
		case field.IsMap():
			entries := map[string]string{}
			for key, entry := range value.Map().Range {
				entries[key.String()] = entry.String()
			}
			part.Set(reflect.ValueOf(entries))
		case field.IsList():
			part.Set(reflect.MakeSlice(part.Type(), value.List().Len(), value.List().Len()))
			for i := range part.Len() {
				readOne(value.List().Get(i), field, part.Index(i))
			}
		case part.Kind() == reflect.Pointer:
			part.Set(reflect.New(part.Type().Elem()))
			readOne(value, field, part.Elem())
		default:
			readOne(value, field, part)
		}
	}
	if pods, is := reflect.TypeAssert[*maintenance.PodSelector](into.Addr()); is {
		pods.Namespaces = each(pods.Namespaces, strings.TrimSpace)
	}
}

func readOne(value protoreflect.Value, field protoreflect.FieldDescriptor, into reflect.Value) {
	plain := value.Interface()
	switch known := plain.(type) {
	case protoreflect.EnumNumber:
		plain = enumName(field.Enum(), known)
	case protoreflect.Message:
		switch message := known.Interface().(type) {
		case *timestamppb.Timestamp:
			plain = message.AsTime()
		case *durationpb.Duration:
			plain = message.AsDuration()
		default:
			read(known, into)
			return
		}
	}
	into.Set(reflect.ValueOf(plain).Convert(into.Type()))
}
