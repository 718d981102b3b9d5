package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Table aligns rows. It remembers its widths, so rows that a watch adds later line up too.
type Table struct {
	Indent string
	widths []int
}

// Write writes rows, with "-" for an empty cell so that columns can be counted.
func (t *Table) Write(out io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(Line(row[i]), "-")
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(t.Indent)
		for i, cell := range row[:len(row)-1] {
			fmt.Fprintf(&text, "%-*s   ", t.widths[i], cell)
		}
		text.WriteString(row[len(row)-1] + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-3]) + "..."
}
