package simulation

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// maxSkew is how many minor versions a kubelet may be behind its API server.
const maxSkew = 3

// releasesKeepOrder holds a release to the version skew, to leaving current nodes alone, to proving
// itself before it is promoted, and to stopping once it is withdrawn.
func releasesKeepOrder(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			r := k.w.desk.releaseOf(w)
			if r == nil || after.Undoes() {
				return nil
			}
			// A person who retries a task has it run as it was booked, whatever has been released since.
			k.retried[m.c.id] = k.retried[m.c.id] || after.Attempt > 1 && !live(r)
			drains, acts := startsDrain(before, after), startsAction(before, after)
			switch {
			case (drains || acts) && r.State == maintenance.ReleaseWithdrawn && after.Attempt == 1:
				return errors.New("it starts after its release was withdrawn")
			case r.Spec.Component != maintenance.Kubernetes:
			case drains && after.Node != "" && !before.Holds() && !after.Successor.Ordered() &&
				after.ChangeTime.IsZero():
				return outdated(m.c, m.c.machine(after.Node), r.Spec.Version)
			case acts && !k.retried[m.c.id]:
				return withinSkew(m.c, after, w.CreateTime, r.Spec.Version)
			}
			return nil
		})
	case promoted:
		if err := k.proved(m.release); err != nil {
			return fmt.Errorf("%s is promoted, and %w", m.release.Name(), err)
		}
	case ended:
		for _, r := range k.w.desk.releases {
			if r.State == maintenance.ReleaseRollingOut || r.State == maintenance.ReleaseSoaking || r.Message == "" {
				return fmt.Errorf("%s is left %s: %q", r.Name(), r.State, r.Message)
			}
		}
	}
	return nil
}

func older(a, b string) bool {
	return version.MustParseGeneric(a).LessThan(version.MustParseGeneric(b))
}

// ahead is how many minor versions a is later than b.
func ahead(a, b string) int {
	return int(version.MustParseGeneric(a).Minor()) - int(version.MustParseGeneric(b).Minor())
}

func outdated(c *cluster, m *machine, target string) error {
	if !older(m.kubelet, target) && c.now.Sub(m.upgraded) > doubt {
		return fmt.Errorf("it is drained for %s, and has %s already", target, m.kubelet)
	}
	return nil
}

func withinSkew(c *cluster, task *maintenance.Task, booked time.Time, target string) error {
	if task.Node != "" {
		if behind := ahead(c.version, target); behind < 0 || behind > maxSkew {
			return fmt.Errorf("a kubelet gets %s beside an API server at %s", target, c.version)
		}
		return nil
	}
	if older(target, c.version) || ahead(target, c.version) > 1 {
		return fmt.Errorf("the API server goes from %s to %s", c.version, target)
	}
	for _, m := range c.machines {
		// The skew is read at booking, so a node that has joined or come back since is beyond it.
		if c.truth.Nodes[m.name] != nil && m.meddled.IsZero() && m.upgraded.Before(booked) &&
			ahead(target, m.kubelet) > maxSkew {
			return fmt.Errorf("the API server goes to %s, and leaves %s behind at %s", target, m.name, m.kubelet)
		}
	}
	return nil
}

func (k *checker) proved(r *maintenance.Release) error {
	var last time.Time
	cutShort := false
	for _, booked := range r.Windows {
		record := k.w.store.find(booked.ID)
		for _, task := range record.allTasks() {
			switch {
			case task.State() != maintenance.TaskSucceeded && task.Standing() != maintenance.TaskSkipped:
				return fmt.Errorf("%s is %s", task.Name(), task.State())
			case task.State() == maintenance.TaskSucceeded && task.Node != "":
				last = recurrence.Later(last, task.Times.End)
			}
		}
		cutShort = record.window.Control.Completed.Made()
	}
	if last.IsZero() {
		return errors.New("it has maintained no node")
	}
	if soaked := k.w.now.Sub(last); soaked < k.w.store.rules.Channels[r.Channel].Soak && !cutShort {
		return fmt.Errorf("it has soaked for only %s", soaked)
	}
	return nil
}
