package maintenance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// window describes the window for some of the channel's subscribers, without waves or a deadline.
func (r *Release) window(rules *Rules, changeType ChangeType, clusters []string) WindowSpec {
	s := &r.Spec
	spec, what := WindowSpec{Action: s.ControlPlaneAction}, "control planes"
	if changeType.WorksOnNodes() {
		spec, what = rules.Channels[r.Channel].template(), "nodes"
		spec.Action, spec.Steps, spec.SkipCurrent = s.Action, s.Steps, true
		spec.Verify, spec.Waves = s.verify(spec.Verify), nil
		// A new node has a boot of its own.
		spec.Strategy, spec.Verify.BootIDChanged = s.Strategy, spec.Verify.BootIDChanged && !s.Strategy.Replaces()
	}
	if changeType == LiveChange {
		spec.Drain, spec.Verify.WorkloadsHealthy = DrainSpec{}, false
	}
	spec.Title = fmt.Sprintf("Channel %s: %s %s on %s", r.Channel, s.Component.label(), s.Version, what)
	spec.Clusters, spec.ChangeType, spec.Ticket = clusters, changeType, s.Ticket
	spec.Labels = map[string]string{ReleaseLabel: r.Channel + "/" + r.ID}
	if spec.Parameters = s.Parameters; !spec.Strategy.Provided() {
		spec.Parameters = s.parametersFor(rules.Actions[cmp.Or(spec.Strategy.Provision, spec.Action)])
	}
	return spec
}

// Control is what one of the release's windows begins with.
func (r *Release) Control(spec *WindowSpec) Control {
	control := Control{Creator: r.Spec.Published.By}
	if !spec.ChangeType.WorksOnNodes() {
		control.ServerVersion = r.Spec.Version
	}
	return control
}

// verify adds the release's version to other checks.
func (s *ReleaseSpec) verify(checks VerifySpec) VerifySpec {
	switch s.Component {
	case Kubernetes:
		checks.KubeletVersion = s.Version
	case Kernel:
		checks.KernelVersion = s.Version
	case OSImage:
		checks.OSImage = s.Version
	}
	return checks
}

// parametersFor adds the version, unless the action would refuse it.
func (s *ReleaseSpec) parametersFor(action *Action) map[string]string {
	values := map[string]string{}
	if action == nil || len(action.Parameters) == 0 ||
		slices.ContainsFunc(action.Parameters, func(p Parameter) bool { return p.Name == "version" }) {
		values["version"] = s.Version
	}
	maps.Copy(values, s.Parameters)
	return values
}

// CheckRelease refuses a release whose windows could not be booked in its channel.
func (r *Rules) CheckRelease(release *Release) error {
	check := func(changeType ChangeType) error {
		spec := release.window(r, changeType, []string{"subscriber"})
		if changeType.WorksOnNodes() {
			spec.Waves = r.Channels[release.Channel].Waves
		}
		spec.Normalize(release.CreateTime)
		return FirstError(spec.Check(), r.CheckSteps(&spec))
	}
	id := release.Spec.ControlPlaneAction
	if err := check(release.Spec.ChangeType); err != nil || id == "" {
		return err
	}
	if r.Actions[id] == nil {
		return Unknown("controlPlaneAction", "action", id, r.ActionIDs())
	}
	// Which of the two a cluster needs is known only once it has been read.
	if err := check(ControlPlanePatch); err != nil && check(ControlPlaneMinor) != nil {
		return WrongField("controlPlaneAction", "cannot upgrade a control plane: "+err.Error())
	}
	return nil
}

// waves narrows the channel's waves to the clusters of one window, which are in order. Every cluster
// gets a wave, since it is waves that watch gates and soak.
func (c *Channel) waves(batch []need, soak bool) (waves []Wave) {
	all := WindowSpec{Waves: c.Waves}
	for i, n := range batch {
		if i == 0 || n.wave != batch[i-1].wave {
			wave := all.Wave(n.wave)
			wave.Scope, wave.Gates = Scope{}, slices.Concat(c.Gates, wave.Gates)
			if !n.changeType.WorksOnNodes() {
				wave.Canary, wave.CanarySoak = 0, 0
			}
			waves = append(waves, wave)
		}
		last := &waves[len(waves)-1]
		last.Clusters = append(last.Clusters, n.cluster)
	}
	if last := &waves[len(waves)-1]; soak {
		last.Soak = max(last.Soak, c.Soak)
	}
	return waves
}

// LastWaveWorked reports whether the last wave maintained a node. If it did not, it has not soaked either.
func (w *Window) LastWaveWorked(shares []*Share) bool {
	return sumWave(shares, len(w.Spec.Waves)-1).Succeeded > 0
}
