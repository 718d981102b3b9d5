package hostlist

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// row is a line of the list that has something in it.
type row struct {
	line  int
	cells []string
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r row) filled() int {
	return len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" }))
}

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u200b", "", "\ufeff", "")
	// A mail's quotation marks and bullets, a comment, and Excel's note of its separator.
	notData = regexp.MustCompile(`(?m)^(?:> ?)* *(?:[-*•] +|\d+[.)] +)?(?:(?:#(?: .*|[\w-].*)|sep=.)$)?`)
	aligned = regexp.MustCompile(`(\S) {2,}`)
)

// readRows splits the text at whichever separator most of its lines have.
func readRows(text string) (rows []row, err error) {
	text = notData.ReplaceAllString(lineBreaks.Replace(text), "")
	separator, most := '\t', 0
	for _, candidate := range "\t;|," {
		if n := linesWith(text, string(candidate)); n > most {
			separator, most = candidate, n
		}
	}
	if tabbed := aligned.ReplaceAllString(text, "$1\t"); linesWith(tabbed, "\t") > most {
		separator, text = '\t', tabbed
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	// With lazy quotes, one that is never closed would swallow the hosts below it.
	reader.LazyQuotes = strings.Count(text, `"`)%2 == 0
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		r := row{cells: make([]string, len(cells))}
		r.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			r.cells[i] = trim(cell)
		}
		if r.filled() > 0 {
			rows = append(rows, r)
		}
	}
}

func linesWith(text, separator string) (count int) {
	for line := range strings.Lines(text) {
		if strings.Contains(strings.Trim(line, " \n"), separator) {
			count++
		}
	}
	return count
}

// trim leaves nothing of a cell that is only a rule or a placeholder.
func trim(cell string) string {
	if !strings.ContainsFunc(cell, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }) {
		return ""
	}
	return strings.Trim(cell, " \t\n\"'`“”‘’")
}

// words splits a row that is not of a table.
func (r row) words() (words []string) {
	for _, word := range strings.FieldsFunc(strings.Join(r.cells, " "), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(",;|()[]", c)
	}) {
		if word = trim(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

var (
	hostHeading = regexp.MustCompile(
		`(?i)(^|[ _])((host|node|server|machine|device|computer)(-?name)?|name|fqdn|ip|ipv[46]|address(es)?)s?` +
			`($|[ _:(])`)
	hostLike       = regexp.MustCompile(`[\pL.-]\d`)
	usualTerms     = regexp.MustCompile(`(?i)\b(ipv[46]|k8s|(eth|nic|psu|pdu)\d)\b`)
	clusterHeading = regexp.MustCompile(`(?i)^((k8s|kubernetes)[ _-]?)?(cluster|context)([ _-]?(name|id))?:?$`)
)

// isHeader never takes a mistyped host for one, alone or with a remark: not "node-1", and not "db-7, old server".
func (r row) isHeader() bool {
	text := usualTerms.ReplaceAllString(strings.Join(r.words(), " "), "")
	return slices.ContainsFunc(r.cells, hostHeading.MatchString) &&
		(strings.HasSuffix(text, ":") || !hostLike.MatchString(text))
}
