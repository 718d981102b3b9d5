package render

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestEveryColumnIsAField(t *testing.T) {
	protoregistry.GlobalTypes.RangeMessages(func(message protoreflect.MessageType) bool {
		name := message.Descriptor().FullName()
		for _, column := range ColumnsOf(message.Descriptor(), true).columns {
			for _, path := range column.paths {
				in := message.Descriptor()
				for part := range strings.SplitSeq(path, ".") {
					if field := in.Fields().ByJSONName(part); field != nil {
						in = field.Message()
					} else if part != "resource" && path != "*" {
						t.Errorf("%s has no field %s", name, path)
						break
					}
				}
			}
		}
		return true
	})
}

func TestAnActionOfAnyKindShowsWhatItRuns(t *testing.T) {
	for want, action := range map[string]*v1.Action{
		"https://ops.example": {Webhook: &v1.Webhook{Url: "https://ops.example"}},
		"ops":                 {Job: &v1.Action_Job{Namespace: "ops"}},
		"":                    {Parameters: []*v1.Action_Parameter{{Name: "version"}}},
	} {
		if row := ColumnsOf(action.ProtoReflect().Descriptor(), false).Row(action); row[1] != want {
			t.Errorf("got %q, want %q in the second column", row, want)
		}
	}
}
