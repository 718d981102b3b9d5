package maintenance

// NoticeReason is that of a Kubernetes Event on a workload.
type NoticeReason string

// What a workload's owners are told.
const (
	MaintenancePlanned   NoticeReason = "MaintenancePlanned"
	MaintenanceImminent  NoticeReason = "MaintenanceImminent"
	MaintenanceDone      NoticeReason = "MaintenanceDone"
	MaintenanceCancelled NoticeReason = "MaintenanceCancelled"
	BlockingMaintenance  NoticeReason = "BlockingMaintenance"
	InvalidAnnotation    NoticeReason = "InvalidAnnotation"
)

var noticeEvents = map[NoticeReason]EventType{
	MaintenancePlanned: "workload.planned", MaintenanceImminent: "workload.imminent", MaintenanceDone: "workload.done",
	MaintenanceCancelled: "workload.cancelled", BlockingMaintenance: "workload.blocking",
	InvalidAnnotation: "workload.invalid_annotation",
}

// OwnerNotice is one piece of news for a workload's owners.
type OwnerNotice struct {
	Workload *Workload
	// ID is the same each time that this news is sent to the workload.
	ID      string
	Window  string
	Reason  NoticeReason
	Message string
	Warning bool
}

// Event is the notice as the subscribers of its namespace get it.
func (n *OwnerNotice) Event() Event {
	key := n.Workload.Key()
	return Event{
		Type: noticeEvents[n.Reason], Subject: n.Workload.Name(), Window: n.Window, Cluster: n.Workload.Cluster,
		Message: DescribeWorkload(key) + ": " + n.Message, EventDetails: EventDetails{Workloads: []string{key}},
	}
}
