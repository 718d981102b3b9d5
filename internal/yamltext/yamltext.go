// Package yamltext explains syntax errors in files that people write.
package yamltext

import (
	"bytes"
	"fmt"
	"regexp"
)

// slips are the usual causes of a syntax error, which the parser's own words do not name.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "has a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *(?:[\w-]+:)?\x{a0}`),
		"has a no-break space, as in text copied from a web page; retype it"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "has a comment, which JSON does not allow and YAML starts with #"},
	{regexp.MustCompile(`(?m)^ *\t\s*[\w-]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile("(?m): +(?:[@%`]|\\*[ /])"), "has a value that starts with *, @, % or `; put it in quotes"},
}

// LikelyCause returns words to append to the error about a text that did not parse, or "". They
// quote nothing, so they are safe for a file of credentials.
func LikelyCause(text []byte) string {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(text); at != nil {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), slip.advice)
		}
	}
	return ""
}
