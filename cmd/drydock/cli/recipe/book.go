package recipe

import (
	"cmp"
	"errors"
	"maps"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// FillWindow gives a window the recipe's action, and puts the recipe's steps before its own.
func (r *Recipe) FillWindow(w *v1.Window) error {
	w.Action, w.Steps = r.Name, append(r.steps(w.GetParameters()), w.GetSteps()...)
	if !r.kubernetes {
		return nil
	}
	version := w.GetParameters()["version"]
	if version == "" {
		return errors.New("say which version to install, as in --param version=1.34.3")
	}
	if w.GetVerify() == nil {
		w.Verify = &v1.Verify{}
	}
	w.Verify.KubeletVersion, w.SkipCurrent = cmp.Or(w.GetVerify().GetKubeletVersion(), version), true
	// The clusters have not been read, and this is the type that the most exclusions stop.
	w.ChangeType = cmp.Or(w.GetChangeType(), v1.Window_MINOR_UPGRADE)
	return nil
}

// FillRelease is [Recipe.FillWindow] for a release.
func (r *Recipe) FillRelease(release *v1.Release) {
	values := map[string]string{}
	if r.kubernetes {
		values["version"] = release.GetVersion()
		release.ControlPlaneAction = cmp.Or(release.GetControlPlaneAction(), r.Name+r.parts[0].suffix)
	}
	maps.Copy(values, release.GetParameters())
	release.Action, release.Steps = r.Name, append(r.steps(values), release.GetSteps()...)
}

// StepActions lists the IDs of a recipe's actions besides the main one. It is empty for a name that is no recipe's.
func StepActions(name string) (ids []string) {
	if r, err := Find(name); err == nil {
		for _, step := range r.steps(nil) {
			ids = append(ids, step.GetAction())
		}
	}
	return ids
}

func (r *Recipe) steps(values map[string]string) (steps []*v1.Step) {
	for _, p := range r.parts {
		if p.suffix != "" {
			steps = append(steps, &v1.Step{Phase: p.phase, Action: r.Name + p.suffix, When: p.when, Parameters: values})
		}
	}
	return steps
}
