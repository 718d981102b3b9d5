package filter

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.einride.tech/aip/filtering"
	syntax "google.golang.org/genproto/googleapis/api/expr/v1alpha1"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	maxLength = 4096
	maxGroups = 64
)

var errNotComparison = errors.New(
	"has a term that does not compare a field with a value (put text with spaces in double quotes)")

var versionStart = regexp.MustCompile(`^v?\d[^\s<>=]*$`)

// Parse reads a filter over the given fields. The empty filter gives nil. An error is worded to
// follow the filter's text.
func Parse(text string, fields map[string]Field) (*Expr, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if len(text) > maxLength || strings.Count(text, "(") > maxGroups {
		return nil, fmt.Errorf("is over the limit of %d bytes and %d parentheses", maxLength, maxGroups)
	}
	var parser filtering.Parser
	parser.Init(quoteBareWords(text))
	parsed, err := parser.Parse()
	if err != nil {
		return nil, errors.New("is not a valid filter (put text with spaces or commas in double quotes)")
	}
	return convert(parsed.GetExpr(), fields)
}

func convert(node *syntax.Expr, fields map[string]Field) (*Expr, error) {
	call := node.GetCallExpr()
	var op Op
	switch function := call.GetFunction(); {
	case len(call.GetArgs()) == 1 && function == filtering.FunctionNot:
		op = Not
	case len(call.GetArgs()) != 2:
		return nil, errNotComparison
	case function == filtering.FunctionAnd || function == filtering.FunctionFuzzyAnd:
		op = And
	case function == filtering.FunctionOr:
		op = Or
	case function == filtering.FunctionNotEquals:
		equal, err := comparison(filtering.FunctionEquals, call.GetArgs(), fields)
		return &Expr{Op: Not, Args: []*Expr{equal}}, err
	default:
		return comparison(function, call.GetArgs(), fields)
	}
	e := &Expr{Op: op}
	for _, arg := range call.GetArgs() {
		converted, err := convert(arg, fields)
		if err != nil {
			return nil, err
		}
		e.Args = append(e.Args, converted)
	}
	return e, nil
}

func comparison(operator string, args []*syntax.Expr, fields map[string]Field) (*Expr, error) {
	path, pathOK := literal(args[0])
	value, valueOK := literal(args[1])
	if !pathOK || !valueOK {
		return nil, errNotComparison
	}
	if both := path + " " + value; strings.ContainsRune(both, 0) || !utf8.ValidString(both) {
		return nil, errors.New("has a NUL or broken UTF-8")
	}
	written, key, hasKey := strings.Cut(path, ".")
	names := slices.Sorted(maps.Keys(fields))
	at := slices.IndexFunc(names, func(name string) bool { return SameName(name, written) })
	if at < 0 || hasKey && fields[names[at]].Kind != Map {
		return nil, fmt.Errorf("names %q, which is not one of %s", timetext.Shorten(path), strings.Join(names, ", "))
	}
	e := &Expr{Op: Op(operator), Field: names[at], Key: key}
	field := fields[e.Field]
	has := operator == filtering.FunctionHas
	ordered := slices.Contains([]Op{Less, LessEqual, Greater, GreaterEqual}, e.Op)
	switch {
	case field.Kind == Map && !hasKey && has:
		e.Op, e.Key = Present, value
		return e, nil
	case field.Kind == Map && !hasKey:
		return nil, fmt.Errorf("needs a key after %s, as in %[1]s.env", e.Field)
	case has && value == "*" && field.Kind != Bool:
		e.Op = Present
		return e, nil
	case has && (field.Kind == Text || field.Kind == Map || field.Kind == Version):
		e.Op, e.Value = Contains, value
		return e, nil
	case has:
		e.Op = Equal
	case e.Op != Equal && (!ordered || field.Kind != Time && field.Kind != Version):
		return nil, fmt.Errorf("uses %s, which %s does not take", timetext.Shorten(operator), e.Field)
	}
	return e, e.setValue(field, value)
}

func (e *Expr) setValue(field Field, value string) error {
	var want string
	switch field.Kind {
	case Time:
		if t, err := timetext.ParseTime(value, nil); err == nil {
			e.Value = t.Truncate(time.Microsecond)
			return nil
		}
		want = `a time with an offset, such as "2027-01-09T02:00:00Z"`
	case Bool:
		if yes, err := strconv.ParseBool(value); err == nil {
			e.Value = yes
			return nil
		}
		want = "true or false"
	case Enum:
		if upper := strings.ToUpper(value); slices.Contains(field.Values, upper) {
			e.Value = upper
			return nil
		}
		want = "one of " + strings.Join(field.Values, ", ")
	case Version:
		if e.Value = value; e.Op == Equal && strings.Contains(value, "*") {
			e.Op = Glob
			return nil
		} else if versionStart.MatchString(value) && !strings.Contains(value, "*") {
			return nil
		}
		want = "a version, such as 6.12.9"
	default:
		if strings.Contains(value, "*") {
			e.Op = Glob
		}
		if field.Kind == ID {
			value = strings.ToLower(value)
		}
		e.Value = strings.TrimPrefix(value, field.Prefix)
		return nil
	}
	return fmt.Errorf("compares %s with %q, which is not %s", e.Field, timetext.Shorten(value), want)
}

// literal returns a name or a value as text, quoted or not.
func literal(node *syntax.Expr) (string, bool) {
	switch kind := node.GetExprKind().(type) {
	case *syntax.Expr_IdentExpr:
		return kind.IdentExpr.GetName(), true
	case *syntax.Expr_SelectExpr:
		operand, ok := literal(kind.SelectExpr.GetOperand())
		return operand + "." + kind.SelectExpr.GetField(), ok
	case *syntax.Expr_ConstExpr:
		_, ok := kind.ConstExpr.GetConstantKind().(*syntax.Constant_StringValue)
		return kind.ConstExpr.GetStringValue(), ok
	case *syntax.Expr_CallExpr:
		if args := kind.CallExpr.GetArgs(); kind.CallExpr.GetFunction() == filtering.FunctionTimestamp &&
			len(args) == 1 {
			return literal(args[0])
		}
	}
	return "", false
}
