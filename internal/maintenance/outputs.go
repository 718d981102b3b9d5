package maintenance

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The bounds of a task's outputs.
const (
	MaxOutputs     = 16
	MaxOutputBytes = 1024
	// MaxOutputsText is the most that ParseOutputs reads. A caller fetches one byte more, so that it sees the excess.
	MaxOutputsText = 32 << 10
)

// outputName is fit for a selector's key, and no two such names share an environment variable.
var outputName = regexp.MustCompile(`^[a-z]([a-z0-9_]{0,61}[a-z0-9])?$`)

const outputNameRule = "is not up to 63 lower-case letters, digits and inner underscores that begin with a letter"

// ParseOutputs reads name=value lines. Blank lines are passed over, and the last line for a name counts.
func ParseOutputs(text string) (map[string]string, error) {
	if len(text) > MaxOutputsText {
		return nil, fmt.Errorf("the outputs take more than %d bytes", MaxOutputsText)
	}
	var outputs map[string]string
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, found := strings.Cut(strings.TrimSuffix(line, "\r"), "=")
		if !found {
			return nil, fmt.Errorf("line %d of the outputs, %q, is not like reboot_needed=true", i+1, Shorten(line, 80))
		}
		if outputs == nil {
			outputs = map[string]string{}
		}
		outputs[name] = value
	}
	if err := CheckOutputs(outputs); err != nil {
		return nil, err
	}
	return outputs, nil
}

// CheckOutputs refuses outputs that a task could not keep, or a later run could not be given.
func CheckOutputs(outputs map[string]string) error {
	if len(outputs) > MaxOutputs {
		return fmt.Errorf("the task would have %d outputs, and may have %d", len(outputs), MaxOutputs)
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		switch value := outputs[name]; {
		case !outputName.MatchString(name):
			return fmt.Errorf("the output name %q %s, as reboot_needed is", Shorten(name, 80), outputNameRule)
		case len(value) > MaxOutputBytes:
			return fmt.Errorf("the output %s has %d bytes, and may have %d", name, len(value), MaxOutputBytes)
		case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
			return errors.New("the output " + name + " is not one line of UTF-8 text without control characters")
		}
	}
	return nil
}

// SetOutputs gives the result its outputs, or fails it because they could not be read.
func (r *Result) SetOutputs(outputs map[string]string, err error) {
	if err == nil {
		err = CheckOutputs(outputs)
	}
	if r.Outputs = outputs; err != nil {
		r.Outputs, r.Error = nil, strings.TrimPrefix(r.Error+"; "+err.Error(), "; ")
	}
}

// WithOutputs returns the task's outputs as they would be after a run has reported these.
func (t *Task) WithOutputs(reported map[string]string) (map[string]string, error) {
	if len(reported) == 0 {
		return t.Outputs, nil
	}
	merged := maps.Clone(reported)
	for name, value := range t.Outputs {
		if _, replaced := merged[name]; !replaced {
			merged[name] = value
		}
	}
	if err := CheckOutputs(merged); err != nil {
		return t.Outputs, err
	}
	return merged, nil
}
