package maintenance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// Workload is the pods of one controller as their owners see maintenance. It says nothing of other namespaces.
type Workload struct {
	Cluster    string `json:"-"`
	Namespace  string `json:"namespace"`
	Kind       string `json:"kind"`
	Workload   string `json:"workload"`
	APIVersion string `json:"apiVersion,omitzero"`
	UID        string `json:"uid,omitzero"`

	Pods   int          `json:"pods,omitzero"`
	Wishes []PodsWishes `json:"wishes,omitempty"`
	// Mistakes are those in its annotations, and MistakesTold is the fingerprint of the last that an Event named.
	Mistakes     []string `json:"mistakes,omitempty"`
	MistakesTold string   `json:"mistakesTold,omitzero"`
	// Moves has those that are to come, soonest first, and then the recent ones, latest first.
	Moves []Move `json:"moves,omitempty"`
}

// PodsWishes is the annotations that count for some of a workload's pods.
type PodsWishes struct {
	Annotations map[string]string `json:"annotations"`
	Nodes       []string          `json:"nodes,omitempty"`
	// Timed means that they rule out some times, which the forecast has to weigh.
	Timed bool `json:"timed,omitzero"`
}

// Key is "{namespace}/{kind}/{name}".
func (w *Workload) Key() string { return w.Namespace + "/" + w.Kind + "/" + w.Workload }

// Name is the workload's resource name.
func (w *Workload) Name() string {
	return "clusters/" + w.Cluster + "/workloads/" + w.Namespace + "." + strings.ToLower(w.Kind) + "." + w.Workload
}

// DescribeWorkload turns a key into "Deployment shop/web".
func DescribeWorkload(key string) string {
	namespace, rest, _ := strings.Cut(key, "/")
	kind, name, _ := strings.Cut(rest, "/")
	return kind + " " + namespace + "/" + name
}

// MoveState is where a move stands.
type MoveState string

// The states of a move.
const (
	MovePlanned   MoveState = "PLANNED"
	MoveUnderWay  MoveState = "MOVING"
	MoveDone      MoveState = "DONE"
	MoveCancelled MoveState = "CANCELLED"
)

// MoveStates lists them all.
var MoveStates = []MoveState{MovePlanned, MoveUnderWay, MoveDone, MoveCancelled}

// Move is what one window does to one workload in one cluster.
type Move struct {
	Window          string    `json:"window"`
	WindowUID       string    `json:"windowUid"`
	WindowStartTime time.Time `json:"windowStartTime"`
	State           MoveState `json:"state"`
	// Message says why a move was called off.
	Message string `json:"message,omitzero"`
	// Nodes are the window's that still have pods of the workload.
	Nodes      []string  `json:"nodes,omitempty"`
	PodsToMove int       `json:"podsToMove,omitzero"`
	PodsMoved  int       `json:"podsMoved,omitzero"`
	Blockers   []Blocker `json:"blockers,omitempty"`
	// Overrides has a sentence for each wish that was not granted.
	Overrides []string `json:"overrides,omitempty"`

	// StartTime is when the first pod left, and EndTime when the move was found to be over.
	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`
	// ShortDuration is how long the evictions up to Counted left it short of replicas. ShortSince is the first of the
	// later ones, while it has not made up for them.
	ShortDuration time.Duration `json:"shortDuration,omitzero"`
	ShortSince    time.Time     `json:"shortSince,omitzero"`
	Counted       time.Time     `json:"counted,omitzero"`
	// Arrived is when the last of the replicas that made up for those became ready.
	Arrived time.Time `json:"arrived,omitzero"`
	// Delay is how long the workload has held the window up, apart from a wait that has gone on from DelaySince.
	Delay      time.Duration `json:"delay,omitzero"`
	DelaySince time.Time     `json:"delaySince,omitzero"`

	// Told has the keys of the notices that its owners have had in this Round. A move that was over and is on again
	// begins another.
	Told  []string `json:"told,omitempty"`
	Round int      `json:"round,omitzero"`
	// Final means that the window has no more work in the cluster, and nothing is left to measure.
	Final bool `json:"final,omitzero"`
}

// Over reports whether no pod is going to move any more, as things stand.
func (m *Move) Over() bool { return m.State == MoveDone || m.State == MoveCancelled }

// Expected gives the span in which the move's nodes are forecast to be worked on, or nil. Unfit counts those that will
// not be.
func (m *Move) Expected(cluster string, forecasts map[string]*WindowForecast) (span *Forecast, unfit int) {
	f := forecasts[m.Window]
	if f == nil || f.UID != m.WindowUID || m.Over() {
		return nil, 0
	}
	for _, node := range m.Nodes {
		id := NodeTaskID(cluster, node)
		switch task := cmp.Or(f.Tasks[UndoTaskID(id)], f.Tasks[id]); {
		case task == nil:
		case len(task.Unfit) > 0:
			unfit++
		default:
			span = cmp.Or(span, &Forecast{})
			span.Add(task)
		}
	}
	return span, unfit
}

// Span is when the move took place or is expected to. Where neither is known, it is the window's start alone.
func (m *Move) Span(cluster string, forecasts map[string]*WindowForecast) recurrence.Interval {
	expected, _ := m.Expected(cluster, forecasts)
	expected = cmp.Or(expected, &Forecast{})
	start := cmp.Or(m.StartTime, expected.StartTime, m.WindowStartTime)
	if m.State == MoveCancelled && m.PodsMoved == 0 {
		return recurrence.Interval{Start: start, End: start}
	}
	return recurrence.Interval{Start: start, End: recurrence.Later(start, cmp.Or(m.EndTime, expected.EndTime))}
}

// Namespace sums up the workloads of one namespace.
type Namespace struct {
	Namespace string   `json:"namespace"`
	Clusters  []string `json:"clusters"`
	Workloads int      `json:"workloads"`
	// ToMove counts the workloads that a window is going to move, and Blocking those that hold one up now.
	ToMove   int           `json:"toMove"`
	Blocking int           `json:"blocking"`
	Delay    time.Duration `json:"delay"`
}

// CheckNamespaces refuses a list that limits something to namespaces, if one of them could not exist.
func CheckNamespaces(field string, namespaces []string) error {
	if len(namespaces) > 200 {
		return WrongField(field, "has more than 200 entries")
	}
	for i, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return InvalidField(Item(field, i), namespace, "is not the name of a namespace", "shop")
		}
	}
	return nil
}

// InNamespaces keeps those of some workloads' keys that are in one of the namespaces.
func InNamespaces(workloads, namespaces []string) []string {
	return slices.DeleteFunc(slices.Clone(workloads), func(key string) bool {
		namespace, _, _ := strings.Cut(key, "/")
		return !slices.Contains(namespaces, namespace)
	})
}
