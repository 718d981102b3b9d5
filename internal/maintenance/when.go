package maintenance

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// CurrentOutput is the output by which a check says that its node needs nothing.
const CurrentOutput = "current"

// Unmet says why the outputs do not call for the step, or is "". Unlike a label, an output that was never reported
// is unknown, so it matches neither != nor notin. Only "!name" asks for its absence.
func (s *Step) Unmet(outputs map[string]string) string {
	rules, _ := Selector(s.When).Requirements()
	for _, rule := range rules {
		switch value, reported := outputs[rule.Key()]; {
		case !reported && rule.Operator() != selection.DoesNotExist:
			return "the output " + rule.Key() + " was never reported"
		case !rule.Matches(labels.Set(outputs)):
			return fmt.Sprintf("the output %s is %q", rule.Key(), Shorten(value, 80))
		}
	}
	return ""
}

// OwedRestart is a conditional restart that an attempt's outputs have called for. It stands until the boot has ended,
// since work that is repeated may find nothing left to do, and then report that no restart is needed.
type OwedRestart struct {
	When    string `json:"when"`
	BootID  string `json:"bootId"`
	Attempt int    `json:"attempt"`
}

// checkWhen refuses the condition of the step at this index unless it could both match and fail to.
func (s *WindowSpec) checkWhen(index int) error {
	const example = "reboot_needed=true"
	step, field := s.Steps[index], Item("steps", index)+".when"
	if step.When == "" {
		return nil
	}
	if err := CheckText(field, step.When, 1000); err != nil {
		return err
	}
	rules, err := labels.ParseToRequirements(step.When)
	if err != nil {
		return InvalidField(field, step.When, "is not a label selector ("+Shorten(err.Error(), 200)+")", example)
	}
	if len(rules) == 0 {
		return InvalidField(field, step.When, "is blank", example)
	}
	for _, rule := range rules {
		if !outputName.MatchString(rule.Key()) {
			return InvalidField(field, step.When, "names an output that "+outputNameRule, example)
		}
	}
	// The steps of any other phase follow the main action.
	earlier, early := map[Phase][]Phase{
		PhaseCheck: nil, PhaseBeforeDrain: {PhaseCheck, PhaseProvision},
		PhaseBeforeNodes: nil, PhaseAfterNodes: {PhaseBeforeNodes},
	}[step.Phase]
	first := !slices.ContainsFunc(s.Steps[:index], func(other Step) bool { return other.Phase == step.Phase })
	if early && first && len(s.StepsIn(earlier...)) == 0 {
		return WrongField(field, "has no outputs to go by, since nothing runs before this "+string(step.Phase)+
			" step in its task; leave it out, or add a step before it")
	}
	return nil
}

// checkCheck refuses a check in a window whose nodes cannot be left out one by one.
func (s *WindowSpec) checkCheck(index int) error {
	switch field := Item("steps", index) + ".phase"; {
	case s.Steps[index].Phase != PhaseCheck:
		return nil
	case s.Together:
		return WrongField(field, "cannot be CHECK with together, whose action is for the whole group; "+
			"use a BEFORE_DRAIN step")
	case s.Strategy.Replaces():
		return WrongField(field, "cannot be CHECK with strategy."+string(s.Strategy.Kind)+
			", which replaces every node that it is given; use skipCurrent")
	default:
		return nil
	}
}

// checkConditionalRestarts refuses a window that would wait for a boot which may never be asked for.
func (r *Rules) checkConditionalRestarts(spec *WindowSpec) error {
	var conditional []string
	for _, step := range spec.StepsIn(PhaseMain, PhaseAfterAction) {
		switch restarts := r.Actions[step.Action].Restarts(); {
		case step.When == "" && restarts == RestartsAlways:
			return nil
		case step.When != "" && restarts != RestartsNever:
			conditional = append(conditional, step.Action)
		}
	}
	if !spec.Verify.BootIDChanged || len(conditional) == 0 {
		return nil
	}
	return WrongField("verify.bootIdChanged", "would fail each node for which when leaves out "+
		strings.Join(conditional, " or ")+"; leave it out, since a step with restartsNode ALWAYS is verified by "+
		"its boot ID whenever it runs")
}
