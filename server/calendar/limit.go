package calendar

import (
	"fmt"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Limit is the most entries of each kind, so that no kind crowds out another.
type Limit int

// MaxLimit is also the default. Calendar programs fetch a feed often and whole, so it gets less.
const (
	MaxLimit  Limit = 20_000
	FeedLimit Limit = 10_000
	minLimit  Limit = 100
)

// maxOmissions bounds what is said of the entries that are left out.
const maxOmissions = 50

// Check refuses a limit that is out of range.
func (l Limit) Check() error {
	if l < minLimit || l > MaxLimit {
		return maintenance.InvalidField("limit", strconv.Itoa(int(l)), "is not from 100 to 20,000", "2000")
	}
	return nil
}

// perRule is the most entries that one schedule, or one rule of permitted hours, may have.
func (l Limit) perRule() int { return int(l) / 20 }

// share is what the next of so many rules may add to the entries that their kind has already.
func (l Limit) share(used, rulesLeft int) int { return min(l.perRule(), (int(l)-used)/rulesLeft) }

// Omission says what a limit has left out.
type Omission struct {
	// From is about where the gap begins.
	From    time.Time
	Message string
}

func (r *reading) omit(from time.Time, format string, args ...any) {
	switch omission := (Omission{From: from, Message: fmt.Sprintf(format, args...)}); {
	case len(r.Omissions) < maxOmissions:
		r.Omissions = append(r.Omissions, omission)
	case len(r.Omissions) == maxOmissions:
		r.Omissions = append(r.Omissions, Omission{
			From: from, Message: "More is left out. A shorter range, or fewer clusters, would show it.",
		})
	}
}
