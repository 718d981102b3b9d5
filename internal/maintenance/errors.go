package maintenance

import "fmt"

// ErrorKind says what a caller can do about an Error.
type ErrorKind int

// The kinds of Error.
const (
	// Invalid means that the request is wrong whatever the state.
	Invalid ErrorKind = iota + 1
	// NotFound means that the addressed resource does not exist.
	NotFound
	// AlreadyExists means that the name or identity is taken.
	AlreadyExists
	// WrongState means that the request may work once something else has changed.
	WrongState
	// Conflict means that the caller's copy is out of date.
	Conflict
	// Forbidden means that this caller may not do it.
	Forbidden
)

// Error is a refusal that is safe to show to the caller.
type Error struct {
	Kind ErrorKind
	// Reason is an UPPER_SNAKE_CASE code that programs may match on.
	Reason string
	// Field is the JSON path of the offending field, if there is one.
	Field   string
	Message string
	// Details repeat for programs what Message says in words.
	Details map[string]string
}

// The Details of a refused time, if a later one would do.
const (
	DetailSlotStart = "slotStartTime"
	DetailSlotEnd   = "slotEndTime"
)

func (e *Error) Error() string { return e.Message }

// On names the field at fault, and returns e.
func (e *Error) On(field string) *Error {
	e.Field = field
	return e
}

// Refuse builds an Error.
func Refuse(kind ErrorKind, reason, format string, args ...any) *Error {
	return &Error{Kind: kind, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// InvalidField refuses one value, naming the field, the value and a valid example.
func InvalidField(field, value, problem, example string) *Error {
	return wrongValue(field, fmt.Sprintf("%q %s; for example %s", Shorten(value, 80), problem, example))
}

// Missing reports that the named resource does not exist.
func Missing(name string) *Error {
	return Refuse(NotFound, "NOT_FOUND", "%s does not exist", Shorten(name, 400))
}

// BadField stands in for InvalidField where the value must not be shown. It returns nil for no problem.
func BadField(field string, problem error) error {
	if problem == nil {
		return nil
	}
	return wrongValue(field, Shorten(problem.Error(), MessageLimit))
}

func wrongValue(field, problem string) *Error {
	return Refuse(Invalid, "INVALID_FIELD", "%s: %s", field, problem).On(field)
}
