package render

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/report"
)

// csvFields are those of the message, in its order, but for the ones that only programs need.
func csvFields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	return slices.DeleteFunc(schema.Fields(message), func(field protoreflect.FieldDescriptor) bool {
		return field.Name() == "etag" || field.Name() == "cursor" || schema.InputOnly(field)
	})
}

func csvHeadings(message protoreflect.MessageDescriptor) (row []string) {
	for _, field := range csvFields(message) {
		row = append(row, field.JSONName())
	}
	return row
}

// csvRow has whole values, with times in UTC.
func csvRow(item proto.Message) (row []string) {
	for _, field := range csvFields(item.ProtoReflect().Descriptor()) {
		row = append(row, report.Cell(strings.ReplaceAll(fieldText(item.ProtoReflect(), field, nil), "\r\n", "\n")))
	}
	return row
}

func writeCSV(out io.Writer, rows [][]string) error {
	// One write, so that a writer which escapes text never gets half a character.
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	_, err := io.WriteString(out, text.String())
	return err
}
