package store

import (
	"sync"
	"time"
)

const (
	// A large group is worth what a transaction costs, so it may go beside the one at work.
	largeGroup   = 6
	largestGroup = 64
	// groupPatience is how long a group waits for those before it, which may be stuck on a lock.
	groupPatience = 100 * time.Millisecond
	// A group does not wait long for a lock. Its members then wait alone, where each can give up for itself.
	groupLockLimit = "SET LOCAL lock_timeout = '500ms'"
)

// group is one shared transaction, which its first member starts.
type group struct {
	members     []*member
	large, done chan struct{}
	// undone means that nothing was stored, for certain. Otherwise err is that of the commit.
	undone bool
	err    error
}

// groups lets one group gather while another is at work. So a lone caller waits for nobody, and groups
// grow with the load and with the time that the database takes.
type groups struct {
	turn, extraTurn chan struct{}
	patience        time.Duration
	lockLimit       string

	mutex sync.Mutex
	open  *group
}

func newGroups() *groups {
	return &groups{turn: make(chan struct{}, 1), extraTurn: make(chan struct{}, 1), patience: groupPatience, lockLimit: groupLockLimit}
}

func (gs *groups) join(m *member) (g *group, leads bool) {
	gs.mutex.Lock()
	defer gs.mutex.Unlock()
	if leads = gs.open == nil || len(gs.open.members) == largestGroup; leads {
		gs.open = &group{large: make(chan struct{}), done: make(chan struct{})}
	}
	g = gs.open
	if g.members = append(g.members, m); len(g.members) == largeGroup {
		close(g.large)
	}
	return g, leads
}

// takeTurn waits until the group may go, and then closes it to newcomers.
func (gs *groups) takeTurn(g *group) (leave func()) {
	var extraTurn chan struct{}
	for large, late := g.large, time.After(gs.patience); leave == nil; {
		select {
		case gs.turn <- struct{}{}:
			leave = func() { <-gs.turn }
		case <-large:
			large, extraTurn = nil, gs.extraTurn
		case extraTurn <- struct{}{}:
			leave = func() { <-gs.extraTurn }
		case <-late:
			leave = func() {}
		}
	}
	gs.mutex.Lock()
	defer gs.mutex.Unlock()
	if gs.open == g {
		gs.open = nil
	}
	return leave
}
