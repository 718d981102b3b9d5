package maintenance

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	maxParameters      = 100
	maxParameterLength = 16384
)

var parameterName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`)

// Check refuses an action that is not valid. It leaves the settings to their kind.
func (a *Action) Check() error {
	switch {
	case !slices.Contains([]Restart{RestartsMaybe, RestartsAlways, RestartsNever}, a.Restarts()):
		return InvalidField("restartsNode", string(a.RestartsNode), "is not MAYBE, ALWAYS or NEVER", "NEVER")
	case a.EachControlPlaneNode && !a.Traits().LogsIn:
		return WrongField("eachControlPlaneNode", "is only for an action that logs in to nodes, as ssh does")
	case len(a.Parameters) > maxParameters:
		return WrongField("parameters", "declares more than 100 parameters")
	}
	for i, changeType := range a.ChangeTypes {
		if err := changeType.check(Item("changeTypes", i)); err != nil {
			return err
		}
	}
	for i, p := range a.Parameters {
		if slices.ContainsFunc(a.Parameters[:i], func(earlier Parameter) bool { return earlier.Name == p.Name }) {
			return InvalidField(Item("parameters", i)+".name", p.Name, "is declared twice", "version")
		}
		if err := p.check(Item("parameters", i)); err != nil {
			return err
		}
	}
	return CheckText("description", a.Description, 2000)
}

func (p *Parameter) check(field string) error {
	if _, err := regexp.Compile(p.Pattern); err != nil {
		return InvalidField(field+".pattern", p.Pattern, "is not an RE2 expression", `[0-9]+\.[0-9]+`)
	}
	switch {
	case p.Required && p.Default != "":
		return WrongField(field+".default", "would never be used, since the parameter is required")
	case p.Default != "" && !p.accepts(p.Default):
		return InvalidField(field+".default", p.Default, "does not match the pattern",
			"a value that matches "+Shorten(p.Pattern, 200))
	}
	return FirstError(checkParameter(field+".name", field+".default", p.Name, p.Default),
		CheckText(field+".description", p.Description, 2000))
}

func (p *Parameter) accepts(value string) bool {
	pattern, err := regexp.Compile(`^(?:` + p.Pattern + `)$`)
	return p.Pattern == "" || err == nil && pattern.MatchString(value)
}

func checkParameter(nameField, valueField, name, value string) error {
	if !parameterName.MatchString(name) {
		return InvalidField(nameField, name,
			"is not a name of up to 128 letters, digits, dots, hyphens and underscores", "version")
	}
	return CheckText(valueField, value, maxParameterLength)
}

// CheckValues refuses parameters that the action does not declare, or not like that.
func (a *Action) CheckValues(field string, given map[string]string) error {
	if len(given) > maxParameters {
		return WrongField(field, "has more than 100 entries")
	}
	declared := make([]string, len(a.Parameters))
	for i, p := range a.Parameters {
		declared[i] = p.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := checkParameter(field, field+"."+name, name, given[name]); err != nil {
			return err
		}
		if len(declared) > 0 && !slices.Contains(declared, name) {
			return InvalidField(field, name, "is not a parameter of the action "+a.ID, strings.Join(declared, ", "))
		}
	}
	for _, p := range a.Parameters {
		value, set := given[p.Name]
		if p.Required && value == "" {
			return WrongField(field+"."+p.Name, "is required by the action "+a.ID)
		}
		if set && !p.accepts(value) {
			return InvalidField(field+"."+p.Name, value, "is not accepted by the action "+a.ID,
				"a value that matches "+Shorten(p.Pattern, 200))
		}
	}
	return nil
}

func (c ChangeType) check(field string) error {
	if !slices.Contains(ChangeTypes, c) {
		return InvalidField(field, string(c), "is not a change type", string(Maintenance))
	}
	return nil
}
