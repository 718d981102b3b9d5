package api

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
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
		if back := specFromProto(proto.CloneOf(messageOf[*v1.Window](&spec))); !reflect.DeepEqual(back, spec) {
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

// A field whose stored name differs from the API's would be accepted and ignored.
func TestEveryWritableFieldIsStored(t *testing.T) {
	byHand := regexp.MustCompile(
		`^(Action\.(job|webhook|ssh)|Cluster\.kubeconfig|Webhook\.secret|Strategy\.\w+|.*\.(headers|oauth))$`)
	var check func(reflect.Type, protoreflect.MessageDescriptor)
	check = func(stored reflect.Type, message protoreflect.MessageDescriptor) {
		for stored.Kind() != reflect.Struct {
			stored = stored.Elem()
		}
		pairs := shared(stored, message)
		for _, field := range schema.Fields(message) {
			name := strings.TrimPrefix(string(field.FullName()), "drydock.v1.")
			at := slices.IndexFunc(pairs, func(pair sharedField) bool { return pair.FieldDescriptor == field })
			switch {
			case !schema.Writable(field) || byHand.MatchString(name):
			case at < 0:
				t.Errorf("%s has no field for %s", stored, name)
			case schema.Nested(field):
				check(stored.FieldByIndex(pairs[at].index).Type, field.Message())
			}
		}
	}
	for stored, message := range map[any]proto.Message{
		&maintenance.Action{}: &v1.Action{}, &maintenance.Channel{}: &v1.Channel{},
		&maintenance.Cluster{}: &v1.Cluster{}, &maintenance.Exclusion{}: &v1.Exclusion{},
		&maintenance.Feed{}: &v1.Feed{}, &maintenance.Gate{}: &v1.Gate{}, &maintenance.Policy{}: &v1.Policy{},
		&maintenance.ReleaseSpec{}: &v1.Release{}, &maintenance.Schedule{}: &v1.Schedule{},
	} {
		check(reflect.TypeOf(stored), message.ProtoReflect().Descriptor())
	}
}

func TestOutputIsNotReadAndSecretsAreNotShown(t *testing.T) {
	cluster := valueOf[maintenance.Cluster](&v1.Cluster{DisplayName: "East", FromFile: true})
	if cluster.DisplayName != "East" || cluster.FromFile {
		t.Errorf("read %+v", cluster)
	}
	cluster.Kubeconfig = "secret"
	if shown := clusterToProto(cluster); shown.GetDisplayName() != "East" || shown.GetKubeconfig() != "" {
		t.Errorf("showed %v", shown)
	}
}
