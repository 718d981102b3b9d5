package maintenance

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"time"
)

// EntryKind says where an entry of the calendar comes from.
type EntryKind string

// The kinds of entry.
const (
	WindowEntry     EntryKind = "WINDOW"
	OccurrenceEntry EntryKind = "OCCURRENCE"
	HoursEntry      EntryKind = "HOURS"
	ExclusionEntry  EntryKind = "EXCLUSION"
)

// Entry is one thing in the calendar.
type Entry struct {
	Kind             EntryKind
	UID, Name, Title string
	Clusters         []string
	NodeSelector     string
	// EndTime is zero for an unfinished window that has none.
	StartTime, EndTime time.Time
	// Overrun means that a window is still at work, or holds a node, after EndTime.
	Overrun bool
	// Version and UpdateTime are those of the resource that the entry comes from.
	Version    int64
	UpdateTime time.Time

	State             WindowState
	ChangeType        ChangeType
	Ticket, TicketURL string
	Stops             ExclusionScope

	// Workloads are the keys of those that a window moves, in a view of namespaces.
	Workloads []string

	// Forecast is that of an unfinished window. Waves are by index, as they are expected to run or as they ran.
	Forecast *Forecast
	Waves    []WaveForecast
}

// ShownWaves gives the waves that have work in the entry's clusters, with their numbers from 1.
func (e *Entry) ShownWaves(yield func(int, *WaveForecast) bool) {
	for i := range e.Waves {
		if wave := &e.Waves[i]; len(wave.Clusters) > 0 && !wave.StartTime.IsZero() && !yield(i+1, wave) {
			return
		}
	}
}

// View picks entries. Whatever is empty leaves nothing out.
type View struct {
	Clusters        []string    `json:"clusters,omitempty"`
	ClusterSelector string      `json:"clusterSelector,omitzero"`
	Kinds           []EntryKind `json:"kinds,omitempty"`
	// Namespaces show the moves of their workloads, in place of all else.
	Namespaces []string `json:"namespaces,omitempty"`
	// Within is the cluster selector that the viewer is limited to.
	Within string `json:"within,omitzero"`
}

// Feed lets whoever has its secret read one view of the calendar.
type Feed struct {
	Meta  `json:"-"`
	Title string `json:"title,omitzero"`
	View
	Creator    string `json:"creator"`
	SecretHash string `json:"secretHash"`
}

// Collection implements Definition.
func (*Feed) Collection() string { return "feeds" }

// SetSecret keeps only a hash. The secret is random, so a fast one will do.
func (f *Feed) SetSecret(secret string) { f.SecretHash = Fingerprint(secret) }

// Accepts reports whether this is the feed's secret.
func (f *Feed) Accepts(secret string) bool {
	return subtle.ConstantTimeCompare([]byte(f.SecretHash), []byte(Fingerprint(secret))) == 1
}

// Fingerprint tells secrets apart without revealing them.
func Fingerprint(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
