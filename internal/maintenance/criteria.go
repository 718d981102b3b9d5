package maintenance

import (
	"cmp"
	"slices"
)

// Criteria are a window's drain criteria under its policies, with the defaults filled in.
type Criteria struct {
	// DrainSpec has the window's own Groups and Leave, and the WaitFor of both.
	DrainSpec
	// The policies' selectors go before the window's wherever the two disagree.
	PolicyGroups, PolicyLeave, PolicyWaitFor []PodSelector
}

// Under returns what applies to a window, given the sum of its policies' criteria.
func (d DrainSpec) Under(policies DrainSpec) Criteria {
	if policies.DeleteAfterTimeout && !d.DeleteAfterTimeout {
		// Or anyone who may book could have pods deleted at once, by asking for a short timeout.
		d.Timeout, d.WaitTimeout = max(d.Timeout, DefaultDrainTimeout), max(d.WaitTimeout, DefaultWaitTimeout)
	}
	c := Criteria{
		DrainSpec:    d.Plus(policies),
		PolicyGroups: policies.Groups, PolicyLeave: policies.Leave, PolicyWaitFor: policies.WaitFor,
	}
	c.Groups, c.Leave = d.Groups, d.Leave
	c.Timeout, c.WaitTimeout = cmp.Or(c.Timeout, DefaultDrainTimeout), cmp.Or(c.WaitTimeout, DefaultWaitTimeout)
	return c
}

// Plus adds up two sets of criteria. Switches that either sets are on, and the other's selectors go
// last and its durations win.
func (d DrainSpec) Plus(other DrainSpec) DrainSpec {
	d.Timeout = cmp.Or(other.Timeout, d.Timeout)
	d.WaitTimeout = cmp.Or(other.WaitTimeout, d.WaitTimeout)
	d.MaxGracePeriod = cmp.Or(other.MaxGracePeriod, d.MaxGracePeriod)
	d.SkipTerminatingAfter = cmp.Or(other.SkipTerminatingAfter, d.SkipTerminatingAfter)
	d.WaitForVolumes = cmp.Or(other.WaitForVolumes, d.WaitForVolumes)

	d.Groups = slices.Concat(d.Groups, other.Groups)
	d.Leave = slices.Concat(d.Leave, other.Leave)
	d.WaitFor = slices.Concat(d.WaitFor, other.WaitFor)

	d.DeleteEmptyDirData = d.DeleteEmptyDirData || other.DeleteEmptyDirData
	d.EvictUnmanaged = d.EvictUnmanaged || other.EvictUnmanaged
	d.IgnoreDoNotDisrupt = d.IgnoreDoNotDisrupt || other.IgnoreDoNotDisrupt
	d.IgnoreUnbudgeted = d.IgnoreUnbudgeted || other.IgnoreUnbudgeted
	d.WaitForRoom = d.WaitForRoom || other.WaitForRoom
	d.ExcludeFromLoadBalancers = d.ExcludeFromLoadBalancers || other.ExcludeFromLoadBalancers
	if d.ProtectFromAutoscalers == nil || other.ProtectFromAutoscalers != nil && *other.ProtectFromAutoscalers {
		d.ProtectFromAutoscalers = other.ProtectFromAutoscalers
	}
	d.ReplaceFirst = d.ReplaceFirst || other.ReplaceFirst
	d.DeleteAfterTimeout = d.DeleteAfterTimeout || other.DeleteAfterTimeout
	d.KeepCordoned = d.KeepCordoned || other.KeepCordoned
	d.DisableSteering = d.DisableSteering || other.DisableSteering
	return d
}
