// Package render writes the API's messages for people and for programs.
package render

import (
	"io"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Safe returns a writer that shows as \u001b whatever a terminal would obey instead of print. Inside
// a JSON string or a quoted YAML one, that form still means the same character.
func Safe(out io.Writer) io.Writer { return safeWriter{out} }

type safeWriter struct{ out io.Writer }

func (w safeWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.out, escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// escape takes in the carriage return, with which text could overwrite its own line.
func escape(text string) string {
	return strings.ReplaceAll(maintenance.Printable(text), "\r", `\u000d`)
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// Line keeps text to one line, so that it cannot pass for a row or a message of its own.
func Line(text string) string { return escape(lineBreaks.Replace(text)) }
