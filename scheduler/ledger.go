package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// ledgerLength bounds what one condition remembers.
const ledgerLength = 16

// The states of an entry.
const (
	entryStarted = "started"
	entryDone    = "done"
	entryFailed  = "failed"
	// entryRetiring is started with no successor to wait for, and so is done once the node has gone.
	entryRetiring = "retiring"
)

// ledger lists the latest actions in a condition's stamp, oldest first, for the day that the database has
// lost them. MaintenanceInProgress has the node's own. DrainInProgress has those that leave no node behind.
type ledger []entry

// entry is written as WINDOW:TASK:STATE:WATERMARK, and leaves the task out if it is the node's own.
type entry struct {
	window, task, state string
	watermark           time.Time
}

func ownTask(cluster string, node *inventory.Node) string {
	return maintenance.NewNodeTask("", cluster, node.Name, "").ID
}

func readLedger(cluster string, node *inventory.Node, kind corev1.NodeConditionType) (entries ledger) {
	c := node.Condition(kind)
	if c == nil || c.Stamp.Cluster != cluster || !slices.Contains(c.OurFields, "message") {
		return nil
	}
	for word := range strings.FieldsSeq(c.Stamp.Ledger) {
		parts := strings.Split(word, ":")
		micros, err := strconv.ParseInt(parts[len(parts)-1], 36, 64)
		if len(parts) != 4 || err != nil {
			continue
		}
		if parts[1] == "" {
			parts[1] = ownTask(cluster, node)
		}
		entries = append(entries, entry{parts[0], parts[1], parts[2], time.UnixMicro(micros).UTC()})
	}
	return entries
}

func (l ledger) text(own string) string {
	var words []string
	for _, e := range l[max(0, len(l)-ledgerLength):] {
		if e.task == own {
			e.task = ""
		}
		words = append(words, fmt.Sprintf("%s:%s:%s:%s",
			e.window, e.task, e.state, strconv.FormatInt(e.watermark.UnixMicro(), 36)))
	}
	return strings.Join(words, " ")
}

// nextLedger returns the ledger for a condition that is about to be written.
func nextLedger(
	work store.OpenWork, stamp inventory.Stamp, node *inventory.Node, kind corev1.NodeConditionType,
) string {
	if kind != inventory.MaintenanceInProgress && kind != inventory.DrainInProgress {
		return ""
	}
	entries := readLedger(stamp.Cluster, node, kind)
	for _, w := range work {
		ordersNone := w.Window.Spec.Strategy.ProvisionAction() == ""
		for _, t := range w.Tasks {
			retires := w.Window.Retires(t)
			if t.Holds() && (kind == inventory.MaintenanceInProgress && t.Node == node.Name ||
				kind == inventory.DrainInProgress && (t.Node == "" || retires) && !t.Times.Maintain.IsZero()) {
				entries = entries.with(t, retires && (t.Successor.Verified() || ordersNone), stamp.Watermark)
			}
		}
	}
	return entries.text(ownTask(stamp.Cluster, node))
}

func (l ledger) with(t *maintenance.Task, doneOnceGone bool, watermark time.Time) ledger {
	same := func(e entry) bool { return e.window == t.Window && e.task == t.ID }
	state := entryStarted
	switch {
	case t.Stage == maintenance.Announcing || t.Stage.InMaintenance():
		// No write comes between the announcement and the action.
		if doneOnceGone {
			state = entryRetiring
		}
	case t.ChangeTime.IsZero():
		// An announcement may have come to nothing.
		return slices.DeleteFunc(l, same)
	case t.Times.Maintain.IsZero():
		// A retry has yet to reach its action.
		return l
	case t.Outcome == maintenance.TaskSucceeded:
		state = entryDone
	case t.Outcome == maintenance.TaskFailed:
		state = entryFailed
	}
	return append(slices.DeleteFunc(l, same), entry{t.Window, t.ID, state, watermark})
}

// lostActions lists the entries of a node that are later than the database's watermark.
func lostActions(inv *inventory.Inventory, cluster, name string, stored time.Time) (lost []maintenance.LostAction) {
	for _, kind := range []corev1.NodeConditionType{inventory.DrainInProgress, inventory.MaintenanceInProgress} {
		for _, e := range readLedger(cluster, inv.Nodes[name], kind) {
			if !e.watermark.After(stored) {
				continue
			}
			action := maintenance.LostAction{
				Window: e.window, Task: e.task, Time: e.watermark, State: maintenance.TaskMaintaining,
			}
			node := inv.Nodes[name]
			if kind == inventory.DrainInProgress {
				_, retired, _ := strings.Cut(e.task, ".")
				node = inv.Nodes[retired]
			}
			if e.state == entryDone || e.state == entryRetiring && node == nil {
				action.State = maintenance.TaskSucceeded
			} else if e.state == entryFailed {
				action.State = maintenance.TaskFailed
			}
			if node != nil {
				action.NodeUID = node.UID
			}
			if node != nil && node.Claim != nil {
				action.ClaimSince = node.Claim.Since
			}
			lost = append(lost, action)
		}
	}
	return lost
}
