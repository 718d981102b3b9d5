package render

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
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
					} else if part != "resource" {
						t.Errorf("%s has no field %s", name, path)
						break
					}
				}
			}
		}
		return true
	})
}
