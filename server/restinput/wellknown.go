package restinput

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	timestampName protoreflect.FullName = "google.protobuf.Timestamp"
	durationName  protoreflect.FullName = "google.protobuf.Duration"
	fieldMaskName protoreflect.FullName = "google.protobuf.FieldMask"
)

// isWellKnown reports whether a message has a JSON form of its own.
func isWellKnown(message protoreflect.MessageDescriptor) bool {
	return message.FullName().Parent() == "google.protobuf" && message.Name() != "Empty"
}

func isWrapper(message protoreflect.MessageDescriptor) bool {
	return message.ParentFile().Path() == "google/protobuf/wrappers.proto"
}

func (d decoder) wellKnown(tree any, into protoreflect.Message, field protoreflect.FieldDescriptor, at place) error {
	message := into.Descriptor()
	text, isScalar := scalarText(tree)
	switch name := message.FullName(); {
	case isWrapper(message):
		return d.field(tree, into, message.Fields().Get(0), at)
	case name != timestampName && name != durationName && name != fieldMaskName:
		data, err := json.Marshal(plain(tree))
		// protojson's own message is dropped, since it may quote a secret.
		if err != nil || protojson.Unmarshal(data, into.Interface()) != nil {
			return at.refuse(nil, "is not a valid "+string(name), "")
		}
	case !isScalar:
		return at.refuse(tree, "must be a string", example(field))
	case name == timestampName:
		t, err := d.time(text, field)
		if err != nil {
			return at.refuseTime(tree, err)
		}
		proto.Merge(into.Interface(), timestamppb.New(t))
	case name == durationName:
		length, err := timetext.ParseDuration(text)
		if err != nil {
			return at.refuseTime(tree, err)
		}
		proto.Merge(into.Interface(), durationpb.New(length))
	default:
		return setPaths(into, text, at)
	}
	return nil
}

// lostPlus finds an offset whose + a query string turned into a space.
var lostPlus = regexp.MustCompile(`(:\d\d(?:[.,]\d+)? ?) (\d\d(?::?\d\d)?)$`)

func (d decoder) time(text string, field protoreflect.FieldDescriptor) (time.Time, error) {
	if d.query {
		text = lostPlus.ReplaceAllString(text, "$1+$2")
	}
	switch {
	case field.ContainingMessage().Name() != "Exclusion" || !timetext.IsDate(text):
		return timetext.ParseTime(text, d.zone)
	case field.Name() == "end_time":
		return timetext.ParseDayEnd(text, d.zone)
	default:
		return timetext.ParseDayStart(text, d.zone)
	}
}

var maskPath = regexp.MustCompile(`^(\*|[a-z]\w*(\.[a-z]\w*)*)$`)

// setPaths stores a field mask in snake_case, whichever way it was written.
func setPaths(into protoreflect.Message, text string, at place) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	paths := into.Mutable(into.Descriptor().Fields().ByName("paths")).List()
	for path := range strings.SplitSeq(text, ",") {
		if path = strings.TrimSpace(path); !maskPath.MatchString(path) {
			return at.refuse(text, "must be field names separated by commas", messageExample(into.Descriptor()))
		}
		if paths.Len() == MaxListItems {
			return tooMany(at)
		}
		var snake strings.Builder
		for _, c := range path {
			if unicode.IsUpper(c) {
				snake.WriteByte('_')
			}
			snake.WriteRune(unicode.ToLower(c))
		}
		paths.Append(protoreflect.ValueOfString(snake.String()))
	}
	return nil
}
