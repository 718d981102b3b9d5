package maintenance

import (
	"fmt"
	"slices"
	"time"
)

// Wave is some of a window's clusters, which go before those of the next wave.
type Wave struct {
	// Scope has no node selector.
	Scope
	// Soak runs from when the whole wave is done.
	Soak time.Duration `json:"soak,omitzero"`
	// Gates bind the wave's nodes, and must stay open through its soak.
	Gates []string `json:"gates,omitempty"`
	// Canary is how many nodes of each cluster must succeed, and soak for CanarySoak, before the rest start.
	Canary          int           `json:"canary,omitzero"`
	CanarySoak      time.Duration `json:"canarySoak,omitzero"`
	RequireApproval bool          `json:"requireApproval,omitzero"`
}

// WaveOf returns the index of the first wave that picks the cluster. A cluster in no wave goes last.
func (s *WindowSpec) WaveOf(cluster *Cluster) int {
	if at := slices.IndexFunc(s.Waves, func(wave Wave) bool { return wave.Covers(cluster) }); at >= 0 {
		return at
	}
	return len(s.Waves)
}

// Wave returns a wave by index. The one after the last, for clusters in no wave, asks for nothing.
func (s *WindowSpec) Wave(index int) Wave {
	if index < 0 || index >= len(s.Waves) {
		return Wave{}
	}
	return s.Waves[index]
}

// AllGates lists the gates of the window and of its waves.
func (s *WindowSpec) AllGates() []string {
	gates := slices.Clone(s.Gates)
	for i := range s.Waves {
		gates = append(gates, s.Waves[i].Gates...)
	}
	return gates
}

// Rollout is how far a window with waves has come. A change to it is news for all of its clusters.
type Rollout struct {
	// Wave is the index of the wave whose turn it is. In a rollback it counts down.
	Wave int `json:"wave,omitzero"`
	// SoakSince is when the wave's soak began, or zero.
	SoakSince time.Time `json:"soakSince,omitzero"`
	// Halt says why the rollout has stopped for a person, or is empty.
	Halt          string `json:"halt,omitzero"`
	NeedsApproval bool   `json:"needsApproval,omitzero"`
	// Parts are those of a group that spans clusters, which has no waves.
	Parts []Part `json:"parts,omitempty"`
}

// Equal reports whether two rollouts stand at the same point.
func (r Rollout) Equal(other Rollout) bool {
	return r.Wave == other.Wave && r.SoakSince.Equal(other.SoakSince) && r.Halt == other.Halt &&
		r.NeedsApproval == other.NeedsApproval && slices.EqualFunc(r.Parts, other.Parts, Part.Equal)
}

// Waiver is a person's word that the rollout may go on in spite of what had gone wrong by then.
type Waiver struct {
	Time time.Time `json:"time"`
	// Failures is the window's count of them at that time.
	Failures int `json:"failures,omitzero"`
}

// GateFailure is a gate that closed during a soak.
type GateFailure struct {
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
}

// waveSum adds up the shares of one wave.
type waveSum struct {
	Progress
	done, finished bool
	// unreached means that the window ended before one of the clusters could be read.
	unreached bool
	// allCurrent means that in one of the clusters no node needed a task.
	allCurrent bool
	doneTime   time.Time
	gate       GateFailure
}

// cutShort reports whether some of the wave's work was never tried.
func (s *waveSum) cutShort() bool { return s.Cancelled > 0 || s.unreached }

// neededNothing reports whether the wave had nodes, and found every one current.
func (s *waveSum) neededNothing() bool {
	return s.Current == s.Total && (s.Current > 0 || s.allCurrent)
}

func sumWave(shares []*Share, index int) waveSum {
	sum := waveSum{done: true, finished: true}
	for _, share := range shares {
		if share.Wave != index {
			continue
		}
		sum.Add(share.Progress)
		sum.done = sum.done && (share.Finished || !share.DoneTime.IsZero())
		sum.finished = sum.finished && share.Finished
		sum.unreached = sum.unreached || share.Unreached
		sum.allCurrent = sum.allCurrent || share.AllCurrent
		if share.DoneTime.After(sum.doneTime) {
			sum.doneTime = share.DoneTime
		}
		if share.GateFailure.Time.After(sum.gate.Time) {
			sum.gate = share.GateFailure
		}
	}
	return sum
}

// rollout works out whose turn it is. It only moves on, so a wave that was let through stays so.
// The last wave lets nothing through: if it gets work again, as by :retry, it has its soak afterwards.
func (w *Window) rollout(shares []*Share, failures int, now time.Time) Rollout {
	last := len(w.Spec.Waves) - 1
	for _, share := range shares {
		last = max(last, share.Wave)
	}
	if w.Control.Rollback.Made() {
		index := last
		for index > 0 && sumWave(shares, index).finished {
			index--
		}
		return Rollout{Wave: index}
	}
	for index := min(w.Status.Rollout.Wave, last); index <= last; index++ {
		r, sum := Rollout{Wave: index}, sumWave(shares, index)
		if !sum.done {
			r.NeedsApproval = w.Spec.Wave(index).RequireApproval && !w.Control.WaveApprovals[index].Made()
			return r
		}
		// Nobody is asked about a window that is about to expire, but it may yet be extended.
		if sum.cutShort() && index < last && w.Spec.Ended(now) {
			return r
		}
		if r.Halt = w.whyHalted(index, &sum, failures, index < last); r.Halt != "" {
			return r
		}
		// There is nothing to soak in a wave that changed nothing, or in a last one that failed.
		if !sum.finished && sum.Succeeded > 0 && (index < last || sum.Failed == sum.Excused) {
			if r.SoakSince = sum.doneTime; w.Control.Waiver.Time.After(r.SoakSince) {
				r.SoakSince = w.Control.Waiver.Time
			}
			return r
		}
	}
	return Rollout{Wave: last + 1}
}

func (w *Window) whyHalted(index int, sum *waveSum, failures int, more bool) string {
	waiver := w.Control.Waiver
	switch {
	case sum.gate.Time.After(waiver.Time):
		return fmt.Sprintf("The soak of wave %d failed. %s Use :resume to soak again, or :rollback.",
			index+1, sum.gate.Message)
	case !more:
		return ""
	case sum.Failed > sum.Excused && failures > waiver.Failures:
		return fmt.Sprintf("%d tasks of wave %d failed, so no later wave starts. "+
			"Use :retry on them, :resume to go on regardless, or :rollback.", sum.Failed-sum.Excused, index+1)
	case sum.cutShort() && !slices.Contains(w.Control.Passed, index):
		return fmt.Sprintf("Wave %d was cut short, since time ran out or a cluster was abandoned, "+
			"so no later wave starts. Use :resume to go on regardless, or :rollback.", index+1)
	case sum.Succeeded == 0 && !sum.neededNothing() && !slices.Contains(w.Control.Passed, index):
		return fmt.Sprintf("Wave %d maintained no node, so it has proved nothing. Use :resume to go on regardless.",
			index+1)
	default:
		return ""
	}
}
