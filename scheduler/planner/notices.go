package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Notices lists the marks on nodes that the rules answer with a repair, in a fixed order.
func Notices(rules []maintenance.NoticeRule, inv *inventory.Inventory) []maintenance.Notice {
	var notices []maintenance.Notice
	for i := range rules {
		for _, node := range inv.Nodes {
			if stamp, marked := noticeStamp(&rules[i], node); marked {
				notices = append(notices, maintenance.Notice{
					Node: node.Name, Mark: rules[i].Mark(), Stamp: node.UID + " " + stamp,
				})
			}
		}
	}
	slices.SortFunc(notices, func(a, b maintenance.Notice) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Mark, b.Mark))
	})
	return notices
}

// noticeStamp is all that tells two notices apart when nobody saw the node without one in between.
func noticeStamp(rule *maintenance.NoticeRule, node *inventory.Node) (stamp string, marked bool) {
	if rule.Taint == "" {
		since, raised := node.RaisedSince[rule.Condition]
		return maintenance.Stamp(since), raised
	}
	// One key may be there with several effects, added at different times, and is still one notice.
	at := slices.IndexFunc(node.Taints, func(taint corev1.Taint) bool { return taint.Key == rule.Taint })
	if at < 0 {
		return "", false
	}
	return node.Taints[at].Value, true
}
