package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const longestQuery = 8000

var prometheusGate = kind{
	field:   "prometheus",
	handles: func(g *maintenance.Gate) bool { return g.Prometheus != nil },
	check:   checkPrometheus,
	read:    readPrometheus,
}

func checkPrometheus(gate *maintenance.Gate) error {
	const example = `min(up{job="api"})`
	switch query := gate.Prometheus.Query; {
	case strings.TrimSpace(query) == "":
		return maintenance.InvalidField("prometheus.query", query, "is empty", example)
	case len(query) > longestQuery:
		return maintenance.InvalidField("prometheus.query", query, fmt.Sprintf("is longer than %d bytes", longestQuery),
			example)
	}
	return maintenance.BadField("prometheus.url", outbound.CheckURL(gate.Prometheus.URL))
}

type queryAnswer struct {
	Status   string    `json:"status"`
	Error    string    `json:"error"`
	Warnings []string  `json:"warnings"`
	Data     queryData `json:"data"`
	// IsPartial is how VictoriaMetrics says that a storage node did not answer.
	IsPartial bool `json:"isPartial"`
}

type queryData struct {
	ResultType string          `json:"resultType"`
	Result     json.RawMessage `json:"result"`
}

type sample struct {
	Metric map[string]string `json:"metric"`
	// Value is a time, and a number written as a string.
	Value [2]any `json:"value"`
}

func readPrometheus(ctx context.Context, client *outbound.Client, call Call) (string, error) {
	gate := call.Gate.Prometheus
	answer, err := getAPI(ctx, client, call.Gate, gate.URL, "/api/v1/query", url.Values{"query": {gate.Query}})
	if err != nil {
		return "", err
	}
	var body queryAnswer
	err = json.Unmarshal(answer.Body, &body)
	// Some versions put mere advice, such as on a counter's name, among the warnings.
	body.Warnings = slices.DeleteFunc(body.Warnings, func(w string) bool {
		return strings.HasPrefix(w, "PromQL info:")
	})
	switch {
	case err == nil && body.Status == "error":
		return "", errors.New(maintenance.WithDetail("the query failed",
			answer.Quote(body.Error, maintenance.MessageLimit)))
	case !answer.OK():
		return "", errors.New(answer.Summary())
	case err != nil || body.Status != "success":
		return "", fmt.Errorf("%s does not answer as Prometheus does", answer.Host)
	case body.IsPartial:
		return "", fmt.Errorf("the result is partial, since %s cannot reach all of its storage", answer.Host)
	case len(body.Warnings) > 0:
		// A warning is how Prometheus and Thanos say that a store was missing from the result.
		warning := answer.Quote(slices.Min(body.Warnings), maintenance.MessageLimit)
		return "", errors.New("the result may be incomplete: " + warning)
	}
	samples, err := body.Data.samples()
	if err != nil {
		return "", err
	}
	if len(samples) == 0 && !gate.OpenWhenEmpty {
		return "the query returned no samples; set openWhenEmpty if that means all is well", nil
	}
	return judgeSamples(samples)
}

func (d queryData) samples() (samples []sample, err error) {
	switch d.ResultType {
	case "vector":
		err = json.Unmarshal(d.Result, &samples)
	case "scalar":
		samples = make([]sample, 1)
		err = json.Unmarshal(d.Result, &samples[0].Value)
	default:
		return nil, fmt.Errorf("the query returns a %.20s, and must return an instant vector or a scalar", d.ResultType)
	}
	if err != nil {
		return nil, errors.New("the query's result is malformed")
	}
	return samples, nil
}

func judgeSamples(samples []sample) (string, error) {
	failing := map[string][]string{}
	for _, s := range samples {
		text, _ := s.Value[1].(string)
		value, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil:
			return "", errors.New("the query returns a histogram or another sample that is not a number")
		case value == 0:
			failing["0"] = append(failing["0"], seriesName(s.Metric))
		case math.IsNaN(value), math.IsInf(value, 0):
			failing[text] = append(failing[text], seriesName(s.Metric))
		}
	}
	var parts []string
	for _, value := range slices.Sorted(maps.Keys(failing)) {
		if series := firstFew(failing[value]); series != "" {
			value += " for " + series
		}
		parts = append(parts, "the query returned "+value)
	}
	return strings.Join(parts, "; "), nil
}

func seriesName(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != "__name__" {
			pairs = append(pairs, name+"="+strconv.Quote(labels[name]))
		}
	}
	if len(pairs) == 0 {
		return labels["__name__"]
	}
	return maintenance.Shorten(labels["__name__"]+"{"+strings.Join(pairs, ",")+"}", 160)
}
