package maintenance

import (
	"slices"
	"strings"
	"time"
)

// Set is the resources that were applied together from files.
type Set struct {
	Meta    `json:"-"`
	Members []Member `json:"members,omitempty"`
}

// Member is one resource of a set. Its time tells it from a later one of the same name.
type Member struct {
	Name       string    `json:"name"`
	CreateTime time.Time `json:"createTime,omitzero"`
}

// Collection implements Definition.
func (*Set) Collection() string { return "sets" }

// Has reports whether that very resource is a member.
func (s *Set) Has(m Member) bool {
	at, found := slices.BinarySearchFunc(s.Members, m, compareMembers)
	return found && s.Members[at].CreateTime.Equal(m.CreateTime)
}

// Normalize sorts the members by name.
func (s *Set) Normalize() { slices.SortFunc(s.Members, compareMembers) }

// Check refuses a normalized set whose members are not resources, each named once.
func (s *Set) Check() error {
	for i, m := range s.Members {
		if collection, id, _ := strings.Cut(m.Name, "/"); !ValidID(collection) || !ValidID(id) {
			return InvalidField("members", m.Name, "is not the name of a resource", "policies/nights")
		}
		if i > 0 && s.Members[i-1].Name == m.Name {
			return WrongField("members", "has "+m.Name+" twice")
		}
	}
	return nil
}

func compareMembers(a, b Member) int { return strings.Compare(a.Name, b.Name) }
