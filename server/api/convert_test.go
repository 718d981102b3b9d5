package api

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// A field added to the spec and forgotten in a converter would be accepted and ignored.
func TestEverySpecFieldSurvivesTheAPI(t *testing.T) {
	var spec maintenance.WindowSpec
	fill(reflect.ValueOf(&spec).Elem(), new(int))
	spec.ChangeType, spec.Steps[0].Phase = maintenance.Repair, maintenance.PhaseCleanup
	spec.Waves[0].NodeSelector = ""
	surge, blueGreen := spec.Strategy, spec.Strategy
	surge.Kind, surge.BatchSoak, surge.PoolSoak = maintenance.Surge, 0, 0
	blueGreen.Kind, blueGreen.MaxSurge = maintenance.BlueGreen, ""
	for _, spec.Strategy = range []maintenance.Strategy{surge, blueGreen} {
		if back := specFromProto(proto.CloneOf(specToProto(&spec))); !reflect.DeepEqual(back, spec) {
			t.Errorf("these fields changed on the way: %v", maintenance.ChangedFields(spec, back))
		}
	}
}

func fill(v reflect.Value, n *int) {
	*n++
	switch v.Kind() {
	case reflect.Struct:
		if when := reflect.ValueOf(time.Unix(int64(*n), 0).UTC()); v.Type() == when.Type() {
			v.Set(when)
			return
		}
		for i := range v.NumField() {
			fill(v.Field(i), n)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"key": fmt.Sprint(*n)}))
	case reflect.String:
		v.SetString(fmt.Sprint(*n))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(int64(*n))
	}
}
