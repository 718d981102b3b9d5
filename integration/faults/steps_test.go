package faults_test

import (
	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/integration/harness"
)

// conditionalSteps returns two steps that depend on the main action's output, and notes which each node is due.
// The first node reports that it is dirty and the second that it is not. A third reports nothing, and gets neither.
func conditionalSteps(w *checker.Window, nodes []string, parameters object) []object {
	parameters["dirty"] = nodes[0]
	if !w.Fails {
		parameters["clean"] = nodes[1]
		w.Steps = map[string][]string{nodes[0]: {"wipe"}, nodes[1]: {"seal"}}
	}
	return []object{
		{"phase": "AFTER_ACTION", "action": "hook", "when": "disk=dirty", "parameters": object{"step": "wipe"}},
		{"phase": "AFTER_ACTION", "action": "hook", "when": "disk!=dirty", "parameters": object{"step": "seal"}},
	}
}

func hasSteps(call harness.Call) bool { return call.Get("parameters.dirty").Exists() }

// report is what the hook says of a run that has succeeded.
func report(call harness.Call) object {
	for _, disk := range []string{"dirty", "clean"} {
		if call.Get("parameters."+disk).String() == call.Get("node").String() {
			return object{"outputs": object{"disk": disk}}
		}
	}
	return object{}
}
