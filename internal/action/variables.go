package action

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// BootIDVariable names, for a program that restarts its node, the only boot that it may end.
const BootIDVariable = "DRYDOCK_BOOT_ID"

// Variable is one value in the environment of a program that an action runs.
type Variable struct{ Name, Value string }

// Facts tell a program what it is run for, and what the task's earlier runs have reported.
func (c Call) Facts() []Variable {
	facts := []Variable{
		{"DRYDOCK_WINDOW", "windows/" + c.Window.ID},
		{"DRYDOCK_TASK", c.Task.Name()},
		{"DRYDOCK_CLUSTER", c.Task.Cluster},
		{"DRYDOCK_NODE", cmp.Or(c.Task.Node, c.Task.Run.Host.Node)},
		{"DRYDOCK_ATTEMPT", strconv.Itoa(c.Task.Attempt)},
		{"DRYDOCK_PHASE", string(c.Task.Run.Phase)},
		{"DRYDOCK_CHANGE_TYPE", string(c.Window.Spec.ChangeType)},
		{"DRYDOCK_TICKET", c.Window.Spec.Ticket},
	}
	for _, name := range slices.Sorted(maps.Keys(c.Task.Outputs)) {
		facts = append(facts, Variable{"DRYDOCK_OUTPUT_" + strings.ToUpper(name), c.Task.Outputs[name]})
	}
	return facts
}

// Environment is all that an admin's program is given: the facts, the parameters, and the boot that it is to end.
func (c Call) Environment() ([]Variable, error) {
	parameters, err := parameterVariables(c.Action.Values(c.Task.Run.Parameters))
	all := append(c.Facts(), parameters...)
	if c.Action.Restarts() == maintenance.RestartsAlways {
		all = append(all, Variable{BootIDVariable, c.Task.Run.BootID})
	}
	return all, err
}

// CheckParameterVariables is [Kind.CheckParameters] for a kind that passes on the Environment.
func CheckParameterVariables(values map[string]string) error {
	_, err := parameterVariables(values)
	return err
}

var notInVariable = regexp.MustCompile(`[^A-Za-z0-9]`)

// parameterVariables prefixes every name, so that no window can set PATH or LD_PRELOAD for an admin's program.
func parameterVariables(values map[string]string) ([]Variable, error) {
	var variables []Variable
	takenBy := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variable := "DRYDOCK_PARAM_" + strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
		if other, taken := takenBy[variable]; taken {
			problem := fmt.Sprintf("and %.80q would both set %.100s", other, variable)
			return nil, maintenance.InvalidField("parameters", name, problem, `{"version": "6.12"}`)
		}
		takenBy[variable] = name
		variables = append(variables, Variable{variable, values[name]})
	}
	return variables, nil
}
