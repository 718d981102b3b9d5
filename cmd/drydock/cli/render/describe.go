package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Describe writes every field that is set, for a person to read.
func Describe(out io.Writer, message proto.Message) { describe(out, message.ProtoReflect(), "") }

func describe(out io.Writer, message protoreflect.Message, indent string) {
	fields := slices.DeleteFunc(schema.Fields(message.Descriptor()), func(field protoreflect.FieldDescriptor) bool {
		return !message.Has(field) && field.Name() != "reachable" || field.Name() == "etag" || field.Name() == "uid"
	})
	width := 0
	for _, field := range fields {
		width = max(width, len(label(field)))
	}
	for _, field := range fields {
		switch value := message.Get(field); {
		case !schema.Nested(field):
			text := strings.ReplaceAll(strings.TrimRight(fieldText(message, field, time.Local), "\r\n"), "\r\n", "\n")
			fmt.Fprintf(out, "%s%-*s  %s\n",
				indent, width, label(field), strings.ReplaceAll(text, "\n", "\n"+indent+strings.Repeat(" ", width+2)))
		case field.Name() == "forecast":
			f, _ := value.Message().Interface().(*v1.Forecast)
			fmt.Fprintf(out, "%s%-*s  %s\n", indent, width, label(field), span(f))
			causes(out, f, indent+"  ")
		case field.IsList():
			fmt.Fprintf(out, "%s%s\n", indent, label(field))
			describeList(out, value.List(), field.Message(), indent+"  ")
		case proto.Size(value.Message().Interface()) > 0:
			fmt.Fprintf(out, "%s%s\n", indent, label(field))
			describe(out, value.Message(), indent+"  ")
		}
	}
}

func label(field protoreflect.FieldDescriptor) string {
	words := Words(field.JSONName(), " ")
	return strings.ToUpper(words[:1]) + words[1:] + ":"
}

func describeList(out io.Writer, list protoreflect.List, of protoreflect.MessageDescriptor, indent string) {
	flat := !slices.ContainsFunc(schema.Fields(of), schema.Nested)
	var items []proto.Message
	for i := range list.Len() {
		switch item := list.Get(i).Message().Interface().(type) {
		case *v1.Blocker:
			fmt.Fprintln(out, indent+Blocker(item))
		case *v1.Preflight:
			Preflight(out, item, indent)
		default:
			if flat {
				items = append(items, item)
				continue
			}
			if i > 0 {
				fmt.Fprintln(out)
			}
			describe(out, item.ProtoReflect(), indent)
		}
	}
	Rows(out, items, indent, true, time.Local)
}

// Rows writes messages of one type as a table, or nothing if there are none.
func Rows(out io.Writer, items []proto.Message, indent string, wide bool, zone *time.Location) {
	if len(items) == 0 {
		return
	}
	columns := ColumnsOf(items[0].ProtoReflect().Descriptor(), wide)
	columns.zone = zone
	rows := [][]string{columns.Headings()}
	for _, item := range items {
		rows = append(rows, columns.Row(item))
	}
	_ = (&Table{Indent: indent}).Write(out, rows)
}

// Place writes "east/node-01", "east" or "".
func Place(cluster, node string) string { return Line(strings.Trim(cluster+"/"+node, "/")) }

// Blocker writes where the wait is, its reason and its message.
func Blocker(b *v1.Blocker) string {
	return strings.TrimSpace(
		Line(fmt.Sprintf("%s %s: %s", Place(b.GetCluster(), b.GetNode()), b.GetReason(), b.GetMessage())))
}

// Preflight writes what a window would meet in one cluster.
func Preflight(out io.Writer, p *v1.Preflight, indent string) {
	fmt.Fprintf(out, "%sCluster %s: %s, %s to move",
		indent, Line(p.GetCluster()), Count(len(p.GetNodes()), "node"), Count(int(p.GetPodsToMove()), "pod"))
	if estimate := p.GetEstimate().AsDuration(); estimate > 0 {
		fmt.Fprintf(out, ", about %s", Duration(estimate))
	}
	fmt.Fprintln(out)
	rows := [][]string{{"NODE", "STARTS", "PODS", "MOVING"}}
	for _, node := range p.GetNodes() {
		starts := "yes"
		if node.GetBlocked() {
			starts = "blocked"
		} else if f := node.GetForecast(); f.GetStartTime() != nil {
			starts = stamp(f.GetStartTime(), time.Local)
		} else if len(f.GetUnfit()) > 0 {
			starts = "will not fit"
		}
		rows = append(rows, []string{
			node.GetName(), starts, fmt.Sprint(node.GetPodCount()), clip(strings.Join(node.GetPods(), ","), 100),
		})
	}
	if len(rows) > 1 {
		_ = (&Table{Indent: indent + "  "}).Write(out, rows)
	}
	for _, finding := range p.GetFindings() {
		severity := "Warning"
		if finding.GetBlocking() {
			severity = "Blocked"
		}
		fmt.Fprintf(out, "%s  %s: %s\n", indent, severity,
			Blocker(&v1.Blocker{Node: finding.GetNode(), Reason: finding.GetReason(), Message: finding.GetMessage()}))
	}
}

// Count writes "1 node" or "2 nodes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
