package filter

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// All joins filters, of which any may be empty.
func All(filters ...string) string {
	var terms []string
	for _, text := range filters {
		if strings.TrimSpace(text) != "" {
			terms = append(terms, "("+text+")")
		}
	}
	return strings.Join(terms, " AND ")
}

// Equals compares a field with any text, and is empty for none.
func Equals(field, value string) string {
	if value == "" {
		return ""
	}
	return field + " = " + strconv.Quote(value)
}

// NodeSearch is the common questions about nodes, as people type them into flags and forms.
type NodeSearch struct {
	// Kernel and Kubelet are versions, each perhaps after a comparison: "<6.12.9", ">=1.33, <1.34".
	Kernel, Kubelet string
	// OSImage is any part of the image's name.
	OSImage string
	// NotMaintainedSince also finds the nodes that never were.
	NotMaintainedSince time.Time
}

var comparedVersion = regexp.MustCompile(`^\s*(<=|>=|!=|<|>|=)?=?\s*(.*?)\s*$`)

// Filter is the search as a filter on nodes.
func (s NodeSearch) Filter() string {
	var terms []string
	for _, asked := range [][2]string{{"kernelVersion", s.Kernel}, {"kubeletVersion", s.Kubelet}} {
		for part := range strings.FieldsFuncSeq(asked[1], func(c rune) bool { return c == ',' || c == '\n' }) {
			m := comparedVersion.FindStringSubmatch(part)
			if m[1] == "" {
				m[1] = "="
			}
			terms = append(terms, asked[0]+" "+m[1]+" "+strconv.Quote(m[2]))
		}
	}
	if s.OSImage != "" {
		terms = append(terms, "osImage:"+strconv.Quote(s.OSImage))
	}
	if !s.NotMaintainedSince.IsZero() {
		terms = append(terms, "NOT lastMaintenanceTime >= "+strconv.Quote(s.NotMaintainedSince.Format(time.RFC3339)))
	}
	return strings.Join(terms, " AND ")
}

// OfSelector writes a Kubernetes label selector as a filter on the field labels.
func OfSelector(text string) (string, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return "", err
	}
	var terms []string
	for _, r := range requirements {
		var choices []string
		for _, value := range r.ValuesUnsorted() {
			choices = append(choices, strconv.Quote("labels."+r.Key())+" = "+strconv.Quote(value))
		}
		switch either := "(" + strings.Join(choices, " OR ") + ")"; r.Operator() {
		case selection.Exists:
			terms = append(terms, "labels:"+strconv.Quote(r.Key()))
		case selection.DoesNotExist:
			terms = append(terms, "NOT labels:"+strconv.Quote(r.Key()))
		case selection.Equals, selection.DoubleEquals, selection.In:
			terms = append(terms, either)
		case selection.NotEquals, selection.NotIn:
			terms = append(terms, "NOT "+either)
		default:
			return "", fmt.Errorf("%s compares a label with a number; list its values with in (...)", r.String())
		}
	}
	return strings.Join(terms, " AND "), nil
}
