package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// setting is one line of what an approver reads.
type setting struct{ name, value string }

// awaited says what is to be approved, where that is not simply the window.
func awaited(w *v1.Window) string {
	switch {
	case w.GetPendingEdit() != nil:
		return "An edit by " + w.GetPendingEdit().GetActor() + " waits for approval"
	case w.GetCurrentWave() > 0:
		return fmt.Sprintf("Wave %d", w.GetCurrentWave())
	default:
		return ""
	}
}

// plannedWork says in a line what runs where.
func plannedWork(w *v1.Window) string {
	work := "Action: " + workOf(w)
	if steps := len(w.GetSteps()); steps > 0 {
		work += ", and " + counted(steps, "step")
	}
	if nodes := nodesOf(w); nodes != "" {
		return joined("Nodes: "+nodes, work)
	}
	return work
}

func approvalDetails(v *visit, w *v1.Window) (templ.Component, error) {
	tasks, err := v.api.allTasks(v.ctx, w.GetName(), "state = PLANNED OR holdsNode = true")
	subjects := map[string][]string{}
	for _, t := range tasks {
		place := t.GetCluster()
		if len(w.GetWaves()) > 0 {
			place = fmt.Sprintf("Wave %d: %s", t.GetWave(), place)
		}
		subjects[place] = append(subjects[place], subjectOf(t))
	}
	var targets []setting
	for _, place := range slices.Sorted(maps.Keys(subjects)) {
		targets = append(targets, setting{place, strings.Join(subjects[place], ", ")})
	}
	settings := v.settingsOf(w.ProtoReflect(), "")
	for i := range settings {
		settings[i].name = labelOf(settings[i].name)
	}
	return approvalView(v, w, settings, targets), err
}

// changedValue writes a time as the settings beside it do, in the viewer's zone.
func (c clock) changedValue(value string) string {
	return cmp.Or(c.timeIn(value), value, "unset")
}

// settingsOf goes by the API's description, so that no field that is added later can be approved unseen.
func (c clock) settingsOf(message protoreflect.Message, prefix string) (all []setting) {
	for _, field := range schema.Fields(message.Descriptor()) {
		if !message.Has(field) || !schema.Writable(field) {
			continue
		}
		switch path, value := prefix+field.JSONName(), message.Get(field); {
		case field.IsMap():
			pairs := map[string]string{}
			for key, entry := range value.Map().Range {
				pairs[key.String()] = entry.String()
			}
			for _, key := range slices.Sorted(maps.Keys(pairs)) {
				all = append(all, setting{path + "." + key, fmt.Sprintf("%q", pairs[key])})
			}
		case field.IsList() && field.Message() == nil:
			texts := make([]string, value.List().Len())
			for n := range texts {
				texts[n] = value.List().Get(n).String()
			}
			all = append(all, setting{path, strings.Join(texts, ", ")})
		case field.IsList():
			for n := range value.List().Len() {
				all = append(all, c.settingAt(fmt.Sprintf("%s[%d]", path, n), field, value.List().Get(n))...)
			}
		default:
			all = append(all, c.settingAt(path, field, value)...)
		}
	}
	return all
}

func (c clock) settingAt(path string, field protoreflect.FieldDescriptor, value protoreflect.Value) []setting {
	if field.Enum() != nil {
		return []setting{{path, words(field.Enum().Values().ByNumber(value.Enum()).Name())}}
	}
	if field.Message() == nil {
		return []setting{{path, value.String()}}
	}
	switch known := value.Message().Interface().(type) {
	case *timestamppb.Timestamp:
		return []setting{{path, c.moment(known.AsTime())}}
	case *durationpb.Duration:
		return []setting{{path, length(known.AsDuration())}}
	default:
		return c.settingsOf(value.Message(), path+".")
	}
}
