package forecast

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestALaterPeriodOfAFreezeDelaysWork(t *testing.T) {
	t.Parallel()
	const fortnight = 14 * 24 * time.Hour
	for want, scope := range map[string]maintenance.Scope{
		"3h to 3h40m, after Exclusion exclusions/sale": east, "0s to 3h20m, after Exclusion exclusions/sale": gpus,
	} {
		s := newScene(t, 4)
		s.freeze(scope, -fortnight, 3*time.Hour-fortnight)
		s.Rules.Exclusions[0].RRule = "FREQ=WEEKLY"
		s.book("w", func(*maintenance.WindowSpec) {})
		f := &Run(s.Fleet, now)["w"].Forecast
		if got := brief(f); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		if until := maintenance.Stamp(now.Add(3 * time.Hour)); !strings.Contains(f.Delays[0].Message, until) {
			t.Errorf("%q does not say %s", f.Delays[0].Message, until)
		}
	}
}
