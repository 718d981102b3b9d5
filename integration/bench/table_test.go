package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// table gathers figures, and prints their medians as Markdown when its benchmark ends.
type table struct {
	title   string
	rows    []row
	columns []*column
}

// row is one measure. Its format has one verb, for a float64.
type row struct {
	name, format, target string
}

type column struct {
	table   *table
	name    string
	samples map[row][]float64
}

func newTable(b *testing.B, title string) *table {
	t := &table{title: title}
	b.Cleanup(func() {
		if len(t.rows) > 0 {
			fmt.Print(t)
		}
	})
	return t
}

func (t *table) column(name string) *column {
	c := &column{table: t, name: name, samples: map[row][]float64{}}
	t.columns = append(t.columns, c)
	return c
}

// add notes one run's figure. The target is empty for a figure that only explains others.
func (c *column) add(name, format string, value float64, target string) {
	r := row{name, format, target}
	if !slices.Contains(c.table.rows, r) {
		c.table.rows = append(c.table.rows, r)
	}
	c.samples[r] = append(c.samples[r], value)
}

func (c *column) addMillis(name string, d time.Duration, target string) {
	c.add(name, "%.0f ms", d.Seconds()*1000, target)
}

func (c *column) cell(r row) string {
	samples := c.samples[r]
	if len(samples) == 0 {
		return ""
	}
	text := fmt.Sprintf(r.format, percentile(samples, 50))
	number := r.format[:strings.IndexByte(r.format, 'f')+1]
	least, most := fmt.Sprintf(number, slices.Min(samples)), fmt.Sprintf(number, slices.Max(samples))
	if least != most {
		text += " (" + least + " to " + most + ")"
	}
	return text
}

func (t *table) String() string {
	var text strings.Builder
	line := func(first, last string, cell func(*column) string) {
		text.WriteString("| " + first)
		for _, c := range t.columns {
			text.WriteString(" | " + cell(c))
		}
		text.WriteString(" | " + last + " |\n")
	}
	text.WriteString("\n\n### " + t.title + "\n\n")
	line("Median (range)", "Target", func(c *column) string { return c.name })
	line("---", "---", func(*column) string { return "---" })
	for _, r := range t.rows {
		line(r.name, r.target, func(c *column) string { return c.cell(r) })
	}
	return text.String() + "\n"
}

// percentile is by nearest rank, so the 99th of under a hundred samples is their largest.
func percentile[T float64 | time.Duration](samples []T, p float64) T {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[max(int(math.Ceil(p/100*float64(len(samples))))-1, 0)]
}
