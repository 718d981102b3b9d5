package listing

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/filter"
)

var digits = regexp.MustCompile(`[0-9]+`)

// compareVersions looks only as far as the wanted version goes, so that 6.12.3 equals 6.12 and is not above it. Order
// goes by the numbers in turn, and a version with none is neither below nor above any.
func (c *Where) compareVersions(sql string, op filter.Op, want string) string {
	if op == filter.Equal {
		return sql + " ~ " + c.Bind("^v?"+regexp.QuoteMeta(strings.TrimPrefix(want, "v"))+"($|[-.+_ ])")
	}
	numbers := digits.FindAllString(want, -1)
	have := "ARRAY(SELECT m[1]::numeric FROM regexp_matches(" + sql + ", '[0-9]+', 'g') m)"
	return "nullif((" + have + ")[1:" + strconv.Itoa(len(numbers)) + "], '{}') " + string(op) + " " +
		c.Bind(numbers) + "::text[]::numeric[]"
}
