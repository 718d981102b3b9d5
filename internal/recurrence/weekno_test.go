package recurrence

import (
	"slices"
	"testing"
	"time"
)

func TestAWeekNumberTakesItsWeekdayFromTheStart(t *testing.T) {
	r := mustParse(t, Rule{RRule: "FREQ=YEARLY;BYWEEKNO=10", Anchor: at("2027-03-09 02:00")})
	got, _ := r.Between(Interval{at("2027-01-01 00:00"), at("2029-01-01 00:00")}, 20)
	want := []time.Time{at("2027-03-09 02:00"), at("2028-03-07 02:00")}
	if !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
