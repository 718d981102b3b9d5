package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// finish is a forecast as a table's cell.
func finish(f *v1.Forecast, zone *time.Location) string {
	switch {
	case len(f.GetUnfit()) > 0:
		return "will not fit"
	case f.GetEndTime() == nil:
		return ""
	case len(f.GetUnknowns()) > 0:
		return "~" + stamp(f.GetEndTime(), zone) + "?"
	default:
		return "~" + stamp(f.GetEndTime(), zone)
	}
}

// Outlook says on one line when the work will be done.
func Outlook(f *v1.Forecast) string {
	left := 0
	for _, unfit := range f.GetUnfit() {
		left += int(unfit.GetCount())
	}
	switch {
	case left > 0:
		return Count(left, "task") + " will not be done before the window ends."
	case len(f.GetUnknowns()) > 0:
		return "Expected to end at " + stamp(f.GetEndTime(), time.Local) + ", though some of its times are not known."
	default:
		return "Expected to end at " + stamp(f.GetEndTime(), time.Local) + "."
	}
}

// Forecast writes a window's forecast and those of its waves, or nothing if it has none.
func Forecast(out io.Writer, w *v1.Window) {
	if w.GetForecast() == nil {
		return
	}
	fmt.Fprintln(out, "Forecast:", span(w.GetForecast()))
	for i, wave := range w.GetWaves() {
		if wave.GetForecast() != nil {
			fmt.Fprintf(out, "  Wave %d: %s\n", i+1, span(wave.GetForecast()))
		}
	}
	causes(out, w.GetForecast(), "  ")
}

func span(f *v1.Forecast) string {
	if f.GetStartTime() == nil || f.GetEndTime() == nil {
		return "no work fits"
	}
	return fmt.Sprintf("%s to %s (%s)", stamp(f.GetStartTime(), time.Local), stamp(f.GetEndTime(), time.Local),
		Duration(f.GetEndTime().AsTime().Sub(f.GetStartTime().AsTime())))
}

func causes(out io.Writer, f *v1.Forecast, indent string) {
	for _, delay := range f.GetDelays() {
		fmt.Fprintf(out, "%sWaits for: %s\n", indent, Blocker(delay))
	}
	for _, unknown := range f.GetUnknowns() {
		fmt.Fprintf(out, "%sNot known: %s\n", indent, Blocker(unknown))
	}
	for _, unfit := range f.GetUnfit() {
		what := Count(int(unfit.GetCount()), "task") + " in " + unfit.GetCluster()
		if len(unfit.GetNodes()) > 0 {
			what += " (" + clip(strings.Join(unfit.GetNodes(), ","), 100) + ")"
		}
		fmt.Fprintf(out, "%sWill not fit: %s\n", indent, Line(what+". "+unfit.GetMessage()))
	}
}
