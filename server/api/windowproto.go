package api

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func specFromProto(w *v1.Window) maintenance.WindowSpec {
	return maintenance.WindowSpec{
		Title: w.GetTitle(), Ticket: w.GetTicket(), TicketURL: w.GetTicketUrl(), Labels: w.GetLabels(),
		Reason: w.GetReason(), Message: w.GetMessage(),

		Scope: maintenance.Scope{
			Clusters: w.GetClusters(), ClusterSelector: w.GetClusterSelector(), NodeSelector: w.GetNodeSelector(),
		},
		Nodes: w.GetNodes(), AllNodes: w.GetAllNodes(), NodeCondition: w.GetNodeCondition(),
		SkipCurrent: w.GetSkipCurrent(),

		StartTime: timeFromProto(w.GetStartTime()), EndTime: timeFromProto(w.GetEndTime()), TimeZone: w.GetTimeZone(),
		Deadline: timeFromProto(w.GetDeadline()), OverrideBefore: w.GetOverrideBefore().AsDuration(),

		ChangeType:     enumFromProto[maintenance.ChangeType](w.GetChangeType()),
		MaxUnavailable: maintenance.Amount(w.GetMaxUnavailable()), MaxFailures: int(w.GetMaxFailures()),
		ExtraSlots: int(w.GetExtraSlots()), Together: w.GetTogether(),

		Drain: drainFromProto(w.GetDrain()), Action: w.GetAction(), Parameters: w.GetParameters(),
		Steps: each(w.GetSteps(), stepFromProto), Verify: verifyFromProto(w.GetVerify()), Gates: w.GetGates(),
		Waves: each(w.GetWaves(), waveFromProto), Strategy: strategyFromProto(w.GetStrategy()),
	}
}

func specToProto(s *maintenance.WindowSpec) *v1.Window {
	return &v1.Window{
		Title: s.Title, Ticket: s.Ticket, TicketUrl: s.TicketURL, Labels: s.Labels,
		Reason: s.Reason, Message: s.Message,

		Clusters: s.Clusters, ClusterSelector: s.ClusterSelector, NodeSelector: s.NodeSelector,
		Nodes: s.Nodes, AllNodes: s.AllNodes, NodeCondition: s.NodeCondition, SkipCurrent: s.SkipCurrent,

		StartTime: timeToProto(s.StartTime), EndTime: timeToProto(s.EndTime), TimeZone: s.TimeZone,
		Deadline: timeToProto(s.Deadline), OverrideBefore: durationToProto(s.OverrideBefore),

		ChangeType: enumToProto[v1.Window_ChangeType](s.ChangeType), MaxUnavailable: string(s.MaxUnavailable),
		MaxFailures: count(s.MaxFailures), ExtraSlots: count(s.ExtraSlots), Together: s.Together,

		Drain: drainToProto(&s.Drain), Action: s.Action, Parameters: s.Parameters,
		Steps: each(s.Steps, stepToProto), Verify: verifyToProto(&s.Verify), Gates: s.Gates,
		Waves: each(s.Waves, waveToProto), Strategy: strategyToProto(&s.Strategy),
	}
}

func windowToProto(w *maintenance.Window) *v1.Window {
	m := specToProto(&w.Spec)
	m.Name, m.Uid, m.Etag = w.Name(), w.UID, w.Etag()
	m.CreateTime, m.UpdateTime = timeToProto(w.CreateTime), timeToProto(w.UpdateTime)
	m.State, m.StatusMessage = enumToProto[v1.Window_State](w.State), w.Status.Message
	m.Blockers, m.Progress = each(w.Status.Blockers, blockerToProto), progressToProto(&w.Status.Progress)
	m.BeginTime, m.FinishTime = timeToProto(w.Status.BeginTime), timeToProto(w.Status.FinishTime)
	m.CurrentWave, m.SoakEndTime = currentWave(w), timeToProto(w.Status.SoakEnd)
	m.Rollback = decisionToProto(w.Control.Rollback)
	m.Creator, m.Editor, m.Schedule = w.Control.Creator, w.Control.Editor, w.Control.Origin.Schedule
	m.Approval, m.StartNow = decisionToProto(w.Control.Approval), decisionToProto(w.Control.StartNow)
	m.Progress.Failures, m.UnapprovedChanges = count(w.Status.Failures), each(w.Unapproved(), fieldChangeToProto)
	if proposal := w.Control.Proposal; proposal != nil {
		m.PendingEdit = decisionToProto(proposal.Edited)
	}
	return m
}

func stepFromProto(s *v1.Step) maintenance.Step {
	return maintenance.Step{
		Name: s.GetName(), Phase: enumFromProto[maintenance.Phase](s.GetPhase()),
		Action: s.GetAction(), Parameters: s.GetParameters(), When: s.GetWhen(),
	}
}

func stepToProto(s maintenance.Step) *v1.Step {
	return &v1.Step{
		Name: s.Name, Phase: enumToProto[v1.Step_Phase](s.Phase), Action: s.Action, Parameters: s.Parameters,
		When: s.When,
	}
}

func progressToProto(p *maintenance.Progress) *v1.Window_Progress {
	return &v1.Window_Progress{
		Total: count(p.Total), Planned: count(p.Planned), Draining: count(p.Draining),
		Maintaining: count(p.Maintaining), Verifying: count(p.Verifying), Succeeded: count(p.Succeeded),
		Failed: count(p.Failed), Skipped: count(p.Skipped), Cancelled: count(p.Cancelled), Holding: count(p.Holding),
		Current: count(p.Current),
	}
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

func preflightToProto(p *maintenance.Preflight) *v1.Preflight {
	return &v1.Preflight{
		Cluster: p.Cluster, PodsToMove: count(p.PodsToMove), Estimate: durationToProto(p.Estimate),
		Nodes: each(p.Nodes, func(n maintenance.PreflightNode) *v1.Preflight_Node {
			return &v1.Preflight_Node{Name: n.Name, PodCount: count(n.PodCount), Pods: n.Pods, Blocked: n.Blocked}
		}),
		Findings: each(p.Findings, func(f maintenance.Finding) *v1.Preflight_Finding {
			return &v1.Preflight_Finding{
				Blocking: f.Blocking, Reason: string(f.Reason), Message: f.Message, Subject: f.Subject, Node: f.Node,
			}
		}),
	}
}
