package maintenance

import (
	"reflect"
	"slices"
	"strings"
)

// tightened returns the spec with those of wanted's differences that only make it safer. A field that
// is not named here is never taken to.
func (s WindowSpec) tightened(wanted *WindowSpec) WindowSpec {
	if end := wanted.EndTime; end.After(s.StartTime) && (s.EndTime.IsZero() || end.Before(s.EndTime)) {
		s.EndTime = end
	}
	if wanted.MaxUnavailable.below(s.MaxUnavailable) {
		s.MaxUnavailable = wanted.MaxUnavailable
	}
	if len(wanted.Nodes) > 0 && !s.Together && includes(s.Nodes, wanted.Nodes) {
		s.Nodes = wanted.Nodes
	}
	if includes(wanted.Gates, s.Gates) {
		s.Gates = wanted.Gates
	}
	s.MaxFailures, s.ExtraSlots = min(s.MaxFailures, wanted.MaxFailures), min(s.ExtraSlots, wanted.ExtraSlots)
	s.Drain, s.Verify = s.Drain.tightened(&wanted.Drain), s.Verify.tightened(&wanted.Verify)
	return s
}

func (d DrainSpec) tightened(wanted *DrainSpec) DrainSpec {
	d.DeleteEmptyDirData = d.DeleteEmptyDirData && wanted.DeleteEmptyDirData
	d.EvictUnmanaged = d.EvictUnmanaged && wanted.EvictUnmanaged
	d.IgnoreDoNotDisrupt = d.IgnoreDoNotDisrupt && wanted.IgnoreDoNotDisrupt
	d.IgnoreUnbudgeted = d.IgnoreUnbudgeted && wanted.IgnoreUnbudgeted
	d.DeleteAfterTimeout = d.DeleteAfterTimeout && wanted.DeleteAfterTimeout
	if d.MaxGracePeriod != 0 && (wanted.MaxGracePeriod == 0 || wanted.MaxGracePeriod > d.MaxGracePeriod) {
		d.MaxGracePeriod = wanted.MaxGracePeriod
	}
	keeps := func(old PodSelector) bool {
		return slices.ContainsFunc(wanted.WaitFor, func(fresh PodSelector) bool {
			return reflect.DeepEqual(old, fresh)
		})
	}
	// A pod that is waited for may be deleted when the wait runs out.
	if !d.DeleteAfterTimeout && len(slices.DeleteFunc(slices.Clone(d.WaitFor), keeps)) == 0 {
		d.WaitFor = wanted.WaitFor
	}
	return d
}

func (v VerifySpec) tightened(wanted *VerifySpec) VerifySpec {
	v.MinReady = max(v.MinReady, wanted.MinReady)
	v.ReadyOnly = v.ReadyOnly && wanted.ReadyOnly
	v.BootIDChanged = v.BootIDChanged || wanted.BootIDChanged
	v.DaemonSetsReady = v.DaemonSetsReady || wanted.DaemonSetsReady
	v.AllocatableRestored = v.AllocatableRestored || wanted.AllocatableRestored
	v.NoPressure = v.NoPressure || wanted.NoPressure
	return v
}

// below reports whether the amount is no more than another, whatever the number of nodes.
func (a Amount) below(other Amount) bool {
	percent := func(a Amount) bool { return strings.HasSuffix(string(a), "%") }
	return a.Valid() && other.Valid() &&
		(a == "1" || other == "100%" || percent(a) == percent(other) && a.Of(100) < other.Of(100))
}

func includes(all, some []string) bool {
	known := make(map[string]bool, len(all))
	for _, name := range all {
		known[name] = true
	}
	return !slices.ContainsFunc(some, func(name string) bool { return !known[name] })
}
