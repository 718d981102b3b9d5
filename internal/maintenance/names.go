package maintenance

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// MaxIDLength bounds the ID of every resource that users name.
const MaxIDLength = 63

const maxLabels = 64

var idPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)

// ValidID reports whether the text can be a resource's ID. It has no dot, since a task's ID is a
// cluster's and a node's name with a dot between.
func ValidID(id string) bool { return len(id) <= MaxIDLength && idPattern.MatchString(id) }

// CheckID refuses an ID that is not valid.
func CheckID(field, id string) error {
	if ValidID(id) {
		return nil
	}
	return InvalidField(field, id,
		"must be 1 to 63 lower-case letters, digits and hyphens, with no hyphen at either end", "kernel-612")
}

// IDIn returns the ID from a reference such as "east" or "clusters/east".
func IDIn(collection, reference string) string {
	return strings.TrimPrefix(strings.TrimSpace(reference), collection+"/")
}

// IDsIn applies IDIn to a list, and drops repeats.
func IDsIn(collection string, references []string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, reference := range references {
		if id := IDIn(collection, reference); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// NameOf is a definition's resource name.
func NameOf(d Definition) string { return d.Collection() + "/" + d.Metadata().ID }

// Etag changes with each version. It contains the creation time, so that it cannot fit a later
// resource of the same name.
func (m *Meta) Etag() string {
	return strconv.FormatInt(m.CreateTime.UnixMicro(), 36) + "-" + strconv.FormatInt(m.Version, 10)
}

// CheckEtag refuses a caller whose copy is out of date. An empty etag asks for no check.
func (m *Meta) CheckEtag(etag string) error {
	if etag == "" || etag == m.Etag() {
		return nil
	}
	return Refuse(Conflict, "ETAG_MISMATCH",
		"etag: %q is out of date; read the resource again, and redo the change on that", Shorten(etag, 80))
}

// CheckSelector refuses a label selector that does not parse, or that is blank and would match
// everything. The empty text stands for no selector.
func CheckSelector(field, text string) error {
	if text == "" {
		return nil
	}
	if err := CheckText(field, text, 4096); err != nil {
		return err
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return InvalidField(field, text,
			"is not a label selector ("+Shorten(err.Error(), 200)+")", "pool=work,zone in (a,b)")
	}
	if selector.Empty() {
		return InvalidField(field, text, "is blank, which never means everything", "pool=work")
	}
	return nil
}

// CheckText refuses text of more than limit characters.
func CheckText(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return InvalidField(field, text, "is longer than "+strconv.Itoa(limit)+" characters", "its first sentence")
	}
	return nil
}

// checkLabels checks the keys as Kubernetes does, and leaves each value to checkValue.
func checkLabels(set map[string]string, checkValue func(field, value string) error) error {
	if len(set) > maxLabels {
		return InvalidField("labels", strconv.Itoa(len(set))+" labels",
			"is over the limit of "+strconv.Itoa(maxLabels), `{"env": "prod"}`)
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if len(validation.IsQualifiedName(key)) > 0 {
			return InvalidField("labels", key, "is not a valid label key", "env or example.com/team")
		}
		if err := checkValue("labels."+key, set[key]); err != nil {
			return err
		}
	}
	return nil
}

// FirstError returns the first of several checks' refusals, so that a caller hears of one field at a time.
func FirstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Item is the path of one element of a list.
func Item(field string, index int) string { return field + "[" + strconv.Itoa(index) + "]" }

// WrongField refuses a field whose presence or absence is wrong, whatever its value.
func WrongField(field, problem string) *Error {
	return Refuse(Invalid, "INVALID_FIELD", "%s %s", field, problem).On(field)
}

// Unknown refuses a field that names something which does not exist.
func Unknown(field, noun, value string, known []string) *Error {
	hint := "there is none yet"
	if len(known) > 0 {
		hint = "for example " + Some(slices.Sorted(slices.Values(known)))
	}
	return Refuse(Invalid, "UNKNOWN_"+strings.ToUpper(noun), "%s: %q is not a known %s; %s",
		field, Shorten(value, 260), noun, hint).On(field)
}
