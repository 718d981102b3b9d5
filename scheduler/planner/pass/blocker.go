package pass

import (
	"fmt"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// SharedBlocker is one that all of a window's clusters share, so that the window lists it once.
func SharedBlocker(reason maintenance.Reason, subject, format string, args ...any) *maintenance.Blocker {
	message := maintenance.Shorten(fmt.Sprintf(format, args...), 1500)
	return &maintenance.Blocker{Reason: reason, Subject: subject, Message: message}
}

// Blocker is one of this cluster's.
func (p *Pass) Blocker(reason maintenance.Reason, subject, format string, args ...any) *maintenance.Blocker {
	blocker := SharedBlocker(reason, subject, format, args...)
	blocker.Cluster = p.Cluster.ID
	return blocker
}

// BlindBlocker says why the cluster cannot be seen. It is nil if it can, or is only being read.
func (p *Pass) BlindBlocker() *maintenance.Blocker {
	switch status := &p.Cluster.Status; {
	case !p.Blind || p.Loading():
		return nil
	case status.DuplicateOf != "":
		return p.Blocker(maintenance.DuplicateCluster, p.Cluster.Name(),
			"Cluster %s is the same cluster as %s, so it does no work. Book the window on %[2]s.",
			p.Cluster.ID, status.DuplicateOf)
	case len(status.MissingPermissions) > 0:
		return p.Lacking(status.MissingPermissions)
	default:
		return p.Blocker(maintenance.ClusterUnreachable, p.Cluster.Name(),
			"Cluster %s cannot be watched: %s. Work goes on once it can. "+
				"If it is gone for good, an admin can abandon it.", p.Cluster.ID, p.Unseen)
	}
}

// Lacking is the blocker for rights that the cluster's credentials do not have.
func (p *Pass) Lacking(missing []maintenance.Permission) *maintenance.Blocker {
	p.Result.Interest.Probe = true
	return p.Blocker(maintenance.MissingPermission, p.Cluster.Name(),
		"The credentials for cluster %s lack %q. Grant that, and work goes on.", p.Cluster.ID, missing)
}

// NodeSubject names a node as the subject of a blocker.
func NodeSubject(name string) string { return "nodes/" + name }

// Titled names a window or a rule for people.
func Titled(id, title string) string {
	if title == "" {
		return id
	}
	return id + " (" + maintenance.Printable(maintenance.Shorten(title, 100)) + ")"
}

// Summarize joins the messages of the first few blockers.
func Summarize(blockers []maintenance.Blocker) string {
	var messages []string
	for _, blocker := range blockers[:min(len(blockers), 3)] {
		messages = append(messages, blocker.Message)
	}
	return strings.Join(messages, " ")
}
