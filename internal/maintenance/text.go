package maintenance

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Shorten cuts text to at most limit characters, and makes it fit for Postgres, which refuses NUL
// and broken UTF-8. Use it on all text that comes from a cluster or a hook.
func Shorten(text string, limit int) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}

// StampPattern is a regular expression for a time in a message.
const StampPattern = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z`

// Stamp writes a time the way messages show it.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Some lists the first few names and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Printable spells out, as in \u001b, the characters that a terminal or a browser would obey instead of
// show. Tabs and line breaks stay.
func Printable(text string) string {
	if !strings.ContainsFunc(text, commands) {
		return text
	}
	var clean strings.Builder
	for _, c := range text {
		if commands(c) {
			fmt.Fprintf(&clean, `\u%04x`, c)
		} else {
			clean.WriteRune(c)
		}
	}
	return clean.String()
}

func commands(c rune) bool {
	if c <= unicode.MaxLatin1 {
		return unicode.IsControl(c) && c != '\t' && c != '\n' && c != '\r'
	}
	return unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// MessageLimit is the most characters kept of what a hook, a pod or a cluster says.
const MessageLimit = 500

// WithDetail adds a colon and the detail, if there is one.
func WithDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}
