// Package restinput decodes REST bodies and query strings into protobuf
// messages, led by their descriptors. It takes the forms that people and
// ticketing systems send, and refuses whatever the gateway would silently drop.
// ServeMuxOption installs all of it.
package restinput

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

// Error says which input was refused, and why.
type Error struct {
	Field   string // a path such as waves[1].soak; empty for the body as a whole
	Value   string // shortened; empty if there is none or it may be secret
	Problem string // worded to follow the value: "is not a known field"
	Example string // valid input, if one would help
}

// Error returns one line, whatever the input contained.
func (e *Error) Error() string {
	text := "the request body"
	if e.Field != "" {
		text = strings.Trim(strconv.Quote(e.Field), `"`)
	}
	if e.Value != "" {
		text += fmt.Sprintf(": %q", e.Value)
	}
	text += " " + e.Problem
	if e.Example != "" {
		text += " (example: " + e.Example + ")"
	}
	return text
}

// place is where in the input a value stands.
type place struct {
	path   string
	secret bool // values at or below it never appear in errors
}

func (p place) child(name string) place {
	p.secret = p.secret || isSecret(name)
	if p.path != "" {
		p.path += "."
	}
	p.path += timetext.Shorten(name)
	return p
}

func (p place) item(index int) place {
	p.path += "[" + strconv.Itoa(index) + "]"
	return p
}

// refuse shows only a scalar value, since an object or a list may contain a secret.
func (p place) refuse(value any, problem, example string) *Error {
	e := &Error{Field: p.path, Problem: problem, Example: example}
	if text, ok := scalarText(value); ok && !p.secret {
		e.Value = timetext.Shorten(text)
	}
	return e
}

func (p place) refuseTime(value any, err error) error {
	if bad := (*timetext.Error)(nil); errors.As(err, &bad) {
		return p.refuse(value, bad.Problem, bad.Example)
	}
	return err
}
