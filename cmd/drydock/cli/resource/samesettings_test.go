package resource

import (
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestAWavesForecastIsNoSetting(t *testing.T) {
	window := func(selector string, forecast *v1.Forecast) *v1.Window {
		return &v1.Window{Waves: []*v1.Wave{{ClusterSelector: selector, Forecast: forecast}}}
	}
	live := window("env=prod", &v1.Forecast{StartTime: timestamppb.Now()})
	if !sameSettings(live, window("env=prod", nil)) {
		t.Error("a forecast counts as a change")
	}
	if sameSettings(live, window("env=dev", live.GetWaves()[0].GetForecast())) {
		t.Error("a selector does not count as a change")
	}
}
