package api

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func specFromProto(w *v1.Window) maintenance.WindowSpec { return *valueOf[maintenance.WindowSpec](w) }

func windowToProto(w *maintenance.Window) *v1.Window {
	m := messageOf[*v1.Window](&w.Spec)
	m.Name, m.Uid, m.Etag = w.Name(), w.UID, w.Etag()
	m.CreateTime, m.UpdateTime = timeToProto(w.CreateTime), timeToProto(w.UpdateTime)
	m.State, m.StatusMessage = enumToProto[v1.Window_State](w.State), w.Status.Message
	m.Blockers, m.Progress = each(w.Status.Blockers, blockerToProto), messageOf[*v1.Window_Progress](w.Status.Progress)
	m.BeginTime, m.FinishTime = timeToProto(w.Status.BeginTime), timeToProto(w.Status.FinishTime)
	m.CurrentWave, m.SoakEndTime = currentWave(w), timeToProto(w.Status.SoakEnd)
	m.Rollback = decisionToProto(w.Control.Rollback)
	m.Creator, m.Editor, m.Schedule = w.Control.Creator, w.Control.Editor, w.Control.Origin.Schedule
	m.Approval, m.StartNow = decisionToProto(w.Control.Approval), decisionToProto(w.Control.StartNow)
	m.Progress.Failures, m.UnapprovedChanges = count(w.Status.Failures), each(w.Unapproved(), fieldChangeToProto)
	m.AwaitsApproval = w.AwaitsApproval()
	if proposal := w.Control.Proposal; proposal != nil {
		m.PendingEdit = decisionToProto(proposal.Edited)
	}
	return m
}

func decisionToProto(d maintenance.Decision) *v1.Window_Decision {
	if !d.Made() {
		return nil
	}
	return &v1.Window_Decision{Actor: d.By, Time: timeToProto(d.Time)}
}

func lateNodesToProto(shares []*maintenance.Share) []*v1.Window_LateNode {
	var late []*v1.Window_LateNode
	for _, share := range shares {
		for _, node := range share.LateNodes {
			late = append(late, &v1.Window_LateNode{Cluster: share.Cluster, Node: node})
		}
	}
	return late
}
