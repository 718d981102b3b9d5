package maintenance

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Token is a named credential.
type Token struct {
	Meta            `json:"-"`
	Description     string    `json:"description,omitzero"`
	Role            string    `json:"role"`
	ClusterSelector string    `json:"clusterSelector,omitzero"`
	Namespaces      []string  `json:"namespaces,omitempty"`
	ExpireTime      time.Time `json:"expireTime,omitzero"`
	Creator         string    `json:"creator"`
	// Hash is the SHA-256 of the secret, which is random and so needs no slow hash.
	Hash []byte `json:"hash"`
}

// Collection implements Definition.
func (*Token) Collection() string { return "tokens" }

const tokenActorPrefix = "token:"

// Actor is the token's name in events, and as a creator.
func (t *Token) Actor() string { return tokenActorPrefix + t.ID }

// TokenOf returns the ID of the token that an actor names, if it names one.
func TokenOf(actor string) (id string, named bool) { return strings.CutPrefix(actor, tokenActorPrefix) }

// Expired reports whether the token has stopped working.
func (t *Token) Expired(now time.Time) bool {
	return !t.ExpireTime.IsZero() && !now.Before(t.ExpireTime)
}

// SelectorWithin reports whether inner repeats every requirement of outer, so that it can never match
// more, whatever labels clusters get later.
func SelectorWithin(inner, outer string) bool {
	have, _ := Selector(inner).Requirements()
	want, valid := Selector(outer).Requirements()
	for _, requirement := range want {
		if !slices.ContainsFunc(have, func(r labels.Requirement) bool { return r.String() == requirement.String() }) {
			return false
		}
	}
	return valid
}
