package clusterapi

import (
	"context"
	"errors"
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// Life is how far a task has got.
type Life int

// The lives of a task.
const (
	// Ended holds nothing and will do no more, or is not known.
	Ended Life = iota
	// Open is waiting, at work, or has failed and keeps its node.
	Open
	// Retiring is open, and it or its rollback is removing a node.
	Retiring
)

// Care says how a cluster's Machines are to be kept.
type Care struct {
	// AtWork names the nodes that tasks have taken. A health check must not replace them meanwhile.
	AtWork map[string]bool
	// HoldDeletions puts a hook on every worker's Machine.
	HoldDeletions bool
	// Lives looks up a window's tasks, by ID. It is called after the records have been read, so it knows every task
	// that they name. While it is nil, the records are left as they are.
	Lives func(ctx context.Context, window, windowUID string) (map[string]Life, error)
}

// Deletion is one that waits for Drydock.
type Deletion struct {
	Node                *inventory.Node
	Machine, MachineUID string
}

// Tend brings the annotations of the Machines in line with care, and clears up after the tasks that have ended. It
// returns the deletions that are held, and whether a record needs another look soon.
func (p *Provider) Tend(ctx context.Context, care Care) (held []Deletion, unsettled bool, err error) {
	var pools []string
	marking := p.settle(ctx, func(ctx context.Context, v *view) error {
		held, pools = v.held(p.Owner.Installation, care), nil
		for _, pool := range v.pools {
			ours := func(c *change) bool { return c.Owner == p.Owner }
			if care.Lives != nil && slices.ContainsFunc(pool.record.Changes, ours) {
				pools = append(pools, pool.Name)
			}
		}
		return v.mark(ctx, p.Owner.Installation, care)
	})
	for _, name := range pools {
		clearing := p.settle(ctx, func(ctx context.Context, v *view) error {
			if pool := v.pool(name); pool != nil {
				return v.clearUp(ctx, pool, p.Owner, care)
			}
			return nil
		})
		if errors.As(clearing, new(waitError)) {
			unsettled = true
		} else {
			err = errors.Join(err, clearing)
		}
	}
	return held, unsettled, errors.Join(marking, err)
}

func (v *view) pool(name string) *pool {
	if at := slices.IndexFunc(v.pools, func(p *pool) bool { return p.Name == name }); at >= 0 {
		return v.pools[at]
	}
	return nil
}

var errAtWork = waitError("A task is still at work.")

func (v *view) clearUp(ctx context.Context, p *pool, owner Owner, care Care) error {
	if r := p.record.Removal; r != nil {
		if r.For.Owner != owner {
			return busy(p)
		}
		switch lives, err := care.Lives(ctx, r.For.Window, r.For.WindowUID); {
		case err != nil:
			return err
		case lives[r.For.Task] == Retiring:
			return errAtWork
		case r.Withdraws || p.begun():
			return v.remove(ctx, p)
		default:
			// Its node may be back in service.
			return v.callOff(ctx, p)
		}
	}
	var waiting error
	windows := map[string]map[string]Life{}
	for _, c := range p.record.Changes {
		if c.Owner != owner || c.Spare && !p.lowered() {
			continue
		}
		var err error
		if _, known := windows[c.WindowUID]; !known {
			windows[c.WindowUID], err = care.Lives(ctx, c.Window, c.WindowUID)
		}
		if err == nil && windows[c.WindowUID][c.Task] == Ended {
			err = v.close(ctx, p, c)
		}
		if err != nil && !errors.As(err, new(waitError)) {
			return err
		}
		waiting = errAtWork
	}
	return waiting
}

// close settles the change of a task that has ended. Only a successor with a node is left on top of the pool's size.
func (v *view) close(ctx context.Context, p *pool, c *change) error {
	switch m := p.machine(c.Machine); {
	case c.Extra == 0 || c.Spare:
		p.drop(c)
		return v.save(ctx, p, 0)
	case v.whyNotResize(p) != "":
		return waitError(v.whyNotResize(p))
	case c.Extra < 0:
		p.drop(c)
		return v.save(ctx, p, 1)
	case m != nil && m.node() != "":
		c.Spare = true
		return v.save(ctx, p, 0)
	default:
		return v.withdraw(ctx, p, c, true)
	}
}
