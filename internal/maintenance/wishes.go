package maintenance

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/lru"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

// The annotations by which a workload's owners make wishes, on a pod or on its namespace.
const (
	WishPrefix        = "drydock.dev/"
	PostponeUntil     = WishPrefix + "postpone-until"
	AvoidHours        = WishPrefix + "avoid-hours"
	WaitForCompletion = WishPrefix + "wait-for-completion"
	ReplaceFirst      = WishPrefix + "replace-first"
	ScratchVolumes    = WishPrefix + "scratch-volumes"
)

// Anyone who may make a pod writes these, so all is bounded.
const (
	// MaxWishBytes is the longest value that is read.
	MaxWishBytes   = 500
	maxAvoidSpans  = 8
	maxAvoidLength = 31 * day
)

// Wishes is what one set of annotations asks for. It is shared, and never changed.
type Wishes struct {
	// Written has the annotations that could be read, and Mistakes a sentence for each of the others.
	Written  map[string]string
	Mistakes []string

	Until                           time.Time
	Avoid                           []AvoidedSpan
	WaitForCompletion, ReplaceFirst bool
	// Scratch names emptyDir volumes, and AllScratch stands for them all.
	Scratch    []string
	AllScratch bool
}

// AvoidedSpan is one rule of the hours to avoid.
type AvoidedSpan struct {
	Cron, Zone string
	Length     time.Duration
}

// recentCrons keeps parsed rules, which can take 12 KB each, out of the pods.
var recentCrons = lru.New(512)

func (s AvoidedSpan) starts() (*recurrence.Recurrence, error) {
	rule := recurrence.Rule{Cron: s.Cron, TimeZone: s.Zone}
	known, _ := recentCrons.Get(rule)
	if starts, found := known.(*recurrence.Recurrence); found {
		return starts, nil
	}
	starts, err := recurrence.Parse(rule)
	if err == nil {
		recentCrons.Add(rule, starts)
	}
	return starts, err
}

// wishKinds say how each annotation is read. An error is worded to follow the value.
var wishKinds = map[string]struct {
	example string
	read    func(w *Wishes, text string) error
}{
	PostponeUntil: {"2027-03-09T06:00:00Z", func(w *Wishes, text string) (err error) {
		if w.Until, err = timetext.ParseTime(text, nil); err != nil {
			return errors.New("is not a date and a time of day with Z or an offset")
		}
		return nil
	}},
	AvoidHours: {"0 9 * * MON-FRI 8h Europe/Berlin", (*Wishes).readAvoid},
	WaitForCompletion: {"true", func(w *Wishes, text string) (err error) {
		w.WaitForCompletion, err = readYes(text)
		return err
	}},
	ReplaceFirst: {"true", func(w *Wishes, text string) (err error) {
		w.ReplaceFirst, err = readYes(text)
		return err
	}},
	ScratchVolumes: {"cache, tmp", (*Wishes).readScratch},
}

// IsWish reports whether an annotation's name is that of a wish.
func IsWish(name string) bool { return wishKinds[name].read != nil }

// ReadWishes reads annotations. One with a mistake asks for nothing, and an empty one is valid and asks for nothing.
func ReadWishes(annotations map[string]string) *Wishes {
	w := &Wishes{Written: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		kind, text, trial := wishKinds[name], strings.TrimSpace(annotations[name]), *w
		var err error
		switch {
		case kind.read == nil:
			w.Mistakes = append(w.Mistakes, fmt.Sprintf("%s is not an annotation that Drydock reads. These are: %s.",
				name, strings.Join(slices.Sorted(maps.Keys(wishKinds)), ", ")))
			continue
		case len(annotations[name]) > MaxWishBytes:
			err = fmt.Errorf("is longer than %d bytes", MaxWishBytes)
		case text != "":
			err = kind.read(&trial, text)
		}
		if err != nil {
			w.Mistakes = append(w.Mistakes, fmt.Sprintf("%s: %q %s. A valid example is %q.",
				name, Shorten(text, 60), Printable(Shorten(err.Error(), 300)), kind.example))
		} else {
			*w, w.Written[name] = trial, text
		}
	}
	return w
}

func readYes(text string) (bool, error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, errors.New("is neither true nor false")
	}
	return strings.EqualFold(text, "true"), nil
}

func (w *Wishes) readScratch(text string) (err error) {
	if w.AllScratch, err = readYes(text); err == nil {
		return nil
	}
	w.Scratch = strings.Fields(strings.ReplaceAll(text, ",", " "))
	if slices.ContainsFunc(w.Scratch, func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 }) {
		return errors.New("is neither true nor a list of volumes")
	}
	return nil
}

// readAvoid takes spans apart at semicolons and line breaks. Each is five cron fields, a length and perhaps a zone.
func (w *Wishes) readAvoid(text string) error {
	for span := range strings.Lines(strings.ReplaceAll(text, ";", "\n")) {
		fields := append(strings.Fields(span), "")
		switch {
		case len(fields) == 1:
			continue
		case len(fields) != 7 && len(fields) != 8:
			return errors.New("is not five cron fields, a length and a zone")
		case len(w.Avoid) == maxAvoidSpans:
			return fmt.Errorf("has more than %d spans", maxAvoidSpans)
		}
		length, err := timetext.ParseDuration(fields[5])
		if err != nil || length < time.Second || length > maxAvoidLength {
			return fmt.Errorf("has %q where a length of up to 31d belongs", Shorten(fields[5], 30))
		}
		avoided := AvoidedSpan{Cron: strings.Join(fields[:5], " "), Zone: fields[6], Length: length}
		_, err = avoided.starts()
		if bad, ok := errors.AsType[*recurrence.RuleError](err); ok {
			return fmt.Errorf("has %q, which %s", Shorten(bad.Value, 60), bad.Problem)
		}
		w.Avoid = append(w.Avoid, avoided)
	}
	return nil
}

// Timed reports whether the wishes rule out some times.
func (w *Wishes) Timed() bool { return !w.Until.IsZero() || len(w.Avoid) > 0 }

// Avoids reports whether a time lies in the hours to avoid, and when that can next change. The edge is zero if it
// cannot.
func (w *Wishes) Avoids(t time.Time) (avoided bool, edge time.Time) {
	for _, span := range w.Avoid {
		starts, _ := span.starts() // It has been parsed before.
		switch start, found := starts.Next(t.Add(-span.Length)); {
		case !found:
		case !start.After(t):
			return true, start.Add(span.Length)
		case edge.IsZero() || start.Before(edge):
			edge = start
		}
	}
	return false, edge
}

// Avoided is the part of an interval that lies in the hours to avoid. Hours that open too often to follow count as
// avoided from there on.
func (w *Wishes) Avoided(within recurrence.Interval) (avoided recurrence.Set) {
	const mostSpans = 1000
	for _, span := range w.Avoid {
		starts, _ := span.starts()
		spans, complete := starts.SpansUpTo(span.Length, within, mostSpans)
		if !complete {
			spans[len(spans)-1].End = within.End
		}
		avoided = avoided.Union(spans)
	}
	if len(avoided) > mostSpans {
		avoided = slices.Clone(avoided[:mostSpans])
		avoided[mostSpans-1].End = within.End
	}
	return avoided
}

// IsScratch reports whether the owners can do without a volume's data.
func (w *Wishes) IsScratch(volume string) bool {
	return w.AllScratch || slices.Contains(w.Scratch, volume)
}
