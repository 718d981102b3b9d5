package report

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ text, cell, markdown string }{
		{"a\x1bc", `a\u001bc`, `a\\u001bc`},
		{"=1+1", "'=1+1", "=1+1"},
		{" @SUM(A1)", "' @SUM(A1)", `\@SUM(A1)`},
		{"a;-2\n+3", "a;'-2\n'+3", "a;-2 +3"},
		{`a, "b" - c`, `a, "b" - c`, `a, "b" - c`},
		{"a|b\n# <b>![x](y) `z` \\", "a|b\n# <b>![x](y) `z` \\", "a\\|b \\# \\<b\\>\\!\\[x\\](y) \\`z\\` \\\\"},
	} {
		r := &v1.Report{
			Window: &v1.Window{Title: c.text}, Entries: []*v1.Report_Entry{{Task: &v1.Task{Message: c.text}}},
		}
		data, _ := CSV(r, time.UTC)
		rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][1] != c.cell || rows[1][slices.Index(rows[0], "message")] != c.cell {
			t.Errorf("%q gives the CSV %q (%v), want the cell %q", c.text, data, err, c.cell)
		}
		if text := string(Markdown(r, time.UTC)); strings.Count(text, "| "+c.markdown+" |\n") != 2 {
			t.Errorf("%q gives\n%s\nwant the cell %s twice", c.text, text, c.markdown)
		}
	}
}
