package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// Formats are the values of --output.
var Formats = []string{"json", "yaml", "csv", "wide", "name"}

// Format is the value of --output. The empty one is for people.
type Format string

// Set refuses an unknown format while flags are read, before any change is made.
func (f *Format) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(Formats, text) {
		return fmt.Errorf("it is not one of %s", strings.Join(Formats, ", "))
	}
	*f = Format(text)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in help texts.
func (*Format) Type() string { return "format" }

// ForPeople reports whether the format is a table.
func (f *Format) ForPeople() bool { return *f == "" || *f == "wide" }

// Printer writes resources of one kind, in one call or in several.
type Printer struct {
	Out       io.Writer
	Format    Format
	NoHeaders bool
	// Of, if set, gives an empty CSV file its headings.
	Of protoreflect.MessageDescriptor

	table   Table
	started bool
	// headed is the message whose CSV headings were written last.
	headed protoreflect.MessageDescriptor
}

// List is Print for a whole collection, which in JSON is one object.
func (p *Printer) List(items []proto.Message) error {
	if p.Format == "json" {
		return JSONList(p.Out, items)
	}
	return p.Print(items...)
}

// Print writes each item as a row, a JSON object, a YAML document or a name.
func (p *Printer) Print(items ...proto.Message) (err error) {
	if p.Format == "csv" {
		return p.printCSV(items)
	}
	var rows [][]string
	for _, item := range items {
		switch p.Format {
		case "json":
			err = JSON(p.Out, item)
		case "yaml":
			if p.started {
				fmt.Fprintln(p.Out, "---")
			}
			err = YAML(p.Out, item)
		case "name":
			_, err = fmt.Fprintln(p.Out, Line(schema.Text(item, "name")))
		default:
			columns := ColumnsOf(item.ProtoReflect().Descriptor(), p.Format == "wide")
			if !p.started && !p.NoHeaders {
				rows = append(rows, columns.Headings())
			}
			rows = append(rows, columns.Row(item))
		}
		if p.started = true; err != nil {
			return err
		}
	}
	return p.table.Write(p.Out, rows)
}

func (p *Printer) printCSV(items []proto.Message) error {
	var rows [][]string
	head := func(message protoreflect.MessageDescriptor) {
		if message != nil && message != p.headed && !p.NoHeaders {
			rows, p.headed = append(rows, csvHeadings(message)), message
		}
	}
	head(p.Of)
	for _, item := range items {
		head(item.ProtoReflect().Descriptor())
		rows = append(rows, csvRow(item))
	}
	return writeCSV(p.Out, rows)
}
