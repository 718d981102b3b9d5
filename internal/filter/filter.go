// Package filter reads AIP-160 filters into a checked tree, which the store turns into SQL and a
// stream evaluates in memory.
package filter

import (
	"strings"
	"time"
)

// Kind says which values a field has, and so which operators it takes.
type Kind int

// The kinds of field.
const (
	// Text is compared whole or by * wildcards with "=", and searched with ":".
	Text Kind = iota
	// ID is like Text, except that ":" compares it whole and the collection's prefix is optional.
	ID
	Enum
	Bool
	Time
	// Map is Text under a key, as in labels.env.
	Map
	// Version is like Text, and is also ordered by its numbers. It is compared only as far as the value goes.
	Version
)

// Field is something that a filter may name.
type Field struct {
	Kind Kind
	// Prefix is the collection of an ID, such as "clusters/".
	Prefix string
	// Values are those of an Enum.
	Values []string
}

// Op is an operator. And, Or and the comparisons are spelled as in SQL.
type Op string

// The operators.
const (
	And          Op = "AND"
	Or           Op = "OR"
	Not          Op = "NOT"
	Equal        Op = "="
	Less         Op = "<"
	LessEqual    Op = "<="
	Greater      Op = ">"
	GreaterEqual Op = ">="
	// Glob matches text in which * stands for anything.
	Glob Op = "glob"
	// Contains finds text in any case.
	Contains Op = "contains"
	Present  Op = "present"
)

// Expr is a filter. And and Or have two Args and Not has one; the others compare Field with Value,
// which is a string, a bool or a time.Time.
type Expr struct {
	Op    Op
	Args  []*Expr
	Field string
	Key   string
	Value any
}

// SameName reports whether two spellings, such as startTime and start_time, name the same field.
func SameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// Matches evaluates the filter on fields that are strings or times. A nil filter matches everything.
func (e *Expr) Matches(value func(field string) any) bool {
	switch {
	case e == nil:
		return true
	case e.Op == And:
		return e.Args[0].Matches(value) && e.Args[1].Matches(value)
	case e.Op == Or:
		return e.Args[0].Matches(value) || e.Args[1].Matches(value)
	case e.Op == Not:
		return !e.Args[0].Matches(value)
	}
	switch have := value(e.Field).(type) {
	case string:
		return e.matchesText(have)
	case time.Time:
		return e.matchesTime(have)
	default:
		return false
	}
}

func (e *Expr) matchesText(have string) bool {
	want, _ := e.Value.(string)
	switch e.Op {
	case Present:
		return have != ""
	case Contains:
		return strings.Contains(strings.ToLower(have), strings.ToLower(want))
	case Glob:
		return matchesGlob(have, want)
	default:
		return have == want
	}
}

func (e *Expr) matchesTime(have time.Time) bool {
	want, _ := e.Value.(time.Time)
	switch e.Op {
	case Present:
		return !have.IsZero()
	case Less:
		return have.Before(want)
	case LessEqual:
		return !have.After(want)
	case Greater:
		return have.After(want)
	case GreaterEqual:
		return !have.Before(want)
	default:
		return have.Equal(want)
	}
}

// matchesGlob needs a pattern with at least one *.
func matchesGlob(text, pattern string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !ok {
			break
		}
		_, text, ok = strings.Cut(text, part)
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
