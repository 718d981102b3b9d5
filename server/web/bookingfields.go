package web

import (
	"cmp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var strategies = []option{
	{"", "Maintain nodes in place"}, {"surge", "Replace a few at a time (surge)"},
	{"blueGreen", "Replace the whole pool (blue-green)"},
}

func phaseOptions() (options []option) {
	for _, phase := range maintenance.StepPhases {
		options = append(options, option{string(phase), words(phase)})
	}
	return options
}

// bookingReader turns the form into a window. It goes on after a mistake, and keeps the first.
type bookingReader struct {
	*visit
	mistake error
	// warnings are about the list of hosts.
	warnings []string
}

// booking reads the form. The schedule is nil unless the work repeats.
func (r *bookingReader) booking() (*v1.Window, *v1.Schedule, error) {
	v := r.visit
	start, end, err := v.times()
	r.mistake = err
	w := &v1.Window{
		Title: v.value("title"), Ticket: v.value("ticket"), TicketUrl: v.value("ticketUrl"),
		Message: v.value("message"), Clusters: v.values("clusters"), ClusterSelector: v.value("clusterSelector"),
		StartTime: stampOf(start), EndTime: stampOf(end), TimeZone: v.zone.String(),
		ChangeType: v1.Window_ChangeType(v1.Window_ChangeType_value[v.value("changeType")]),
		Action:     v.value("action"), Parameters: r.pairs("parameters"), Gates: v.values("gates"),
		Steps: r.steps(), Waves: r.waves(),
	}
	if maintenance.ChangeType(w.GetChangeType().String()).WorksOnNodes() {
		r.nodes(w)
		r.strategy(w)
	}
	if r.mistake != nil {
		return w, nil, r.mistake
	}
	schedule, err := v.scheduleOf(w)
	return w, schedule, err
}

func (r *bookingReader) nodes(w *v1.Window) {
	w.MaxUnavailable, w.AllNodes = r.value("maxUnavailable"), r.value("pick") == "allNodes"
	if w.Together = r.chose("together", "yes") && r.value("strategy") != "surge"; w.GetTogether() {
		w.MaxUnavailable = ""
	}
	switch r.value("pick") {
	case "nodes":
		r.hostList(w)
	case "nodeSelector":
		w.NodeSelector = r.value("nodeSelector")
	}
	if len(r.values("drain")) > 0 {
		w.Drain = &v1.Drain{
			DeleteEmptyDirData: r.chose("drain", "deleteEmptyDirData"),
			EvictUnmanaged:     r.chose("drain", "evictUnmanaged"),
		}
	}
}

// strategy takes the place of the action. A surge has its own field for maxUnavailable, where the usual 1
// would retire a node before its successor is there.
func (r *bookingReader) strategy(w *v1.Window) {
	provision, retire := r.value("strategy.provision"), r.value("strategy.retire")
	switch r.value("strategy") {
	case "surge":
		w.Action, w.MaxUnavailable = "", r.value("retiredEarly")
		w.Strategy = &v1.Strategy{Kind: &v1.Strategy_Surge_{Surge: &v1.Strategy_Surge{
			Provision: provision, Retire: retire, MaxSurge: r.value("strategy.maxSurge"),
		}}}
	case "blueGreen":
		w.Action = ""
		w.Strategy = &v1.Strategy{Kind: &v1.Strategy_BlueGreen_{BlueGreen: &v1.Strategy_BlueGreen{
			Provision: provision, Retire: retire,
			BatchSoak: r.duration("strategy.batchSoak"), PoolSoak: r.duration("strategy.poolSoak"),
		}}}
	}
}

func (r *bookingReader) steps() (steps []*v1.Step) {
	for _, row := range r.rows("steps") {
		steps = append(steps, &v1.Step{
			Phase: v1.Step_Phase(v1.Step_Phase_value[r.value(row+".phase")]), Action: r.value(row + ".action"),
			Name: r.value(row + ".name"), When: r.value(row + ".when"), Parameters: r.pairs(row + ".parameters"),
		})
	}
	return steps
}

func (r *bookingReader) waves() (waves []*v1.Wave) {
	for _, row := range r.rows("waves") {
		waves = append(waves, &v1.Wave{
			Clusters: r.values(row + ".clusters"), ClusterSelector: r.value(row + ".clusterSelector"),
			Soak: r.duration(row + ".soak"), Gates: r.values(row + ".gates"), Canary: r.count(row + ".canary"),
			CanarySoak: r.duration(row + ".canarySoak"), RequireApproval: r.chose(row+".requireApproval", "yes"),
		})
	}
	return waves
}

func (r *bookingReader) pairs(field string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(r.value(field)) {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if found {
			pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if name != "" {
			r.mistake = cmp.Or(r.mistake, notOneOf(field, name, "a line such as version=6.12"))
		}
	}
	return pairs
}

func (r *bookingReader) duration(field string) *durationpb.Duration {
	if r.value(field) == "" {
		return nil
	}
	d, err := timetext.ParseDuration(r.value(field))
	if err != nil {
		r.mistake = cmp.Or(r.mistake, invalid(field, err))
	}
	return durationpb.New(d)
}

func (r *bookingReader) count(field string) int32 {
	n, err := strconv.ParseInt(cmp.Or(r.value(field), "0"), 10, 32)
	if err != nil {
		r.mistake = cmp.Or(r.mistake, notOneOf(field, r.value(field), "a whole number"))
	}
	return int32(n)
}
