package booking

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// findHomes ties each bare name among the window's nodes to its cluster. One that is tied already stays so.
func (s *survey) findHomes(w *maintenance.Window, targets []string) error {
	homes := map[string]string{}
	var first *maintenance.Error
	var others []string
	for i, entry := range w.Spec.Nodes {
		among := targets
		if known := w.Control.Homes[entry]; slices.Contains(targets, known) {
			among = []string{known}
		}
		home, err := s.homeOf(maintenance.Item("nodes", i), entry, among, first == nil)
		if err != nil && first != nil {
			others = append(others, entry)
		}
		first = cmp.Or(first, err)
		// Only a window that can come to cover another cluster needs to know.
		if cluster, _ := maintenance.SplitNode(entry); cluster == "" &&
			(len(targets) > 1 || w.Spec.ClusterSelector != "") {
			homes[entry] = home
		}
	}
	if first != nil {
		if len(others) > 0 {
			first.Message += ". Also unknown or ambiguous: " + maintenance.Shorten(strings.Join(others, ", "), 4000)
		}
		return first
	}
	w.Control.Homes = homes
	return nil
}

// homeOf refuses an entry of a window's nodes that means no node, or could mean more than one.
func (s *survey) homeOf(field, entry string, targets []string, suggest bool) (string, *maintenance.Error) {
	cluster, name := maintenance.SplitNode(entry)
	if cluster != "" {
		if !slices.Contains(targets, cluster) {
			return "", maintenance.InvalidField(field, entry, "is in none of the window's clusters",
				targets[0]+"/"+name)
		}
		targets = []string{cluster}
	}
	var homes, unseen []string
	for _, id := range targets {
		if inv := s.of(id).inventory; inv == nil {
			unseen = append(unseen, id)
		} else if inv.Nodes[name] != nil {
			homes = append(homes, id)
		}
	}
	switch possible := slices.Concat(homes, unseen); {
	case len(homes) > 1:
		return "", ambiguous(field, name, "is a node in each of "+maintenance.Some(homes), homes[0])
	case len(possible) > 1:
		problem := "may be a node in more than one cluster, since " + maintenance.Some(unseen) + " cannot be reached"
		return "", ambiguous(field, name, problem, possible[0])
	case len(possible) == 1:
		return possible[0], nil
	}
	var known []string
	for _, id := range targets {
		if suggest {
			known = slices.AppendSeq(known, maps.Keys(s.of(id).inventory.Nodes))
		}
	}
	slices.Sort(known)
	err := maintenance.Unknown(field, "node", name, slices.Compact(known))
	err.Message = strings.Replace(err.Message, "a known node", "a known node of "+maintenance.Some(targets), 1)
	return "", err
}

func ambiguous(field, name, problem, cluster string) *maintenance.Error {
	err := maintenance.InvalidField(field, name, problem, cluster+"/"+name)
	err.Reason = "AMBIGUOUS_NODE"
	return err
}
