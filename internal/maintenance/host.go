package maintenance

import "strings"

// Host is a node as an action that logs in to it needs to know it.
type Host struct {
	Node      string    `json:"node"`
	Addresses Addresses `json:"addresses,omitzero"`
}

// Addresses has a node's first address of each type, as in "InternalIP=10.0.0.1 Hostname=a". It is one string, since
// every node of the fleet has one.
type Addresses string

// With adds an address, unless there is one of its type, or it could not be dialled.
func (a Addresses) With(kind, address string) Addresses {
	pair := kind + "=" + address
	odd := func(c rune) bool { return c <= ' ' || c > '~' }
	if address == "" || len(a)+len(pair) > 1500 || strings.ContainsFunc(pair, odd) || a.Of(kind) != "" {
		return a
	}
	return Addresses(strings.TrimPrefix(string(a)+" "+pair, " "))
}

// All returns the addresses without their types.
func (a Addresses) All() (all []string) {
	for pair := range strings.FieldsSeq(string(a)) {
		_, address, _ := strings.Cut(pair, "=")
		all = append(all, address)
	}
	return all
}

// Of returns the address of a type such as "InternalIP", or "".
func (a Addresses) Of(kind string) string {
	for pair := range strings.FieldsSeq(string(a)) {
		if address, found := strings.CutPrefix(pair, kind+"="); found {
			return address
		}
	}
	return ""
}
