package api

import (
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestAMaskChangesWhatItNamesAndNoMore(t *testing.T) {
	const surge = `{"strategy": {"surge": {"provision": "add"}}}`
	for name, c := range map[string]struct {
		kind               proto.Message
		paths              []string
		stored, sent, want string
	}{
		"a star replaces all": {
			&v1.Window{}, []string{"*"}, `{"title": "old"}`, `{"ticket": "new"}`, `{"ticket": "new"}`,
		},
		"a duration is replaced whole": {
			&v1.Action{}, nil, `{"timeout": "1.5s"}`, `{"timeout": "2s"}`, `{"timeout": "2s"}`,
		},
		"a duration can become zero": {
			&v1.Schedule{}, nil, `{"leadTime": "60s"}`, `{"leadTime": "0s"}`, `{"leadTime": "0s"}`,
		},
		"a path may use JSON names": {
			&v1.Window{}, []string{"maxFailures"}, `{}`, `{"maxFailures": 2}`, `{"maxFailures": 2}`,
		},
		"a path into an absent message does not make one": {
			&v1.Window{}, []string{"strategy.blue_green.retire"}, surge, `{}`, surge,
		},
		"a path into a pod template replaces it": {
			&v1.Action{}, []string{"job.template.spec"},
			`{"job": {"template": {"a": 1}}}`, `{"job": {"template": {"spec": 2}}}`,
			`{"job": {"template": {"spec": 2}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) proto.Message {
				message := proto.Clone(c.kind)
				if err := protojson.Unmarshal([]byte(text), message); err != nil {
					t.Fatal(err)
				}
				return message
			}
			have := parse(c.stored)
			err := applyMask(have, parse(c.sent), &fieldmaskpb.FieldMask{Paths: c.paths})
			if err != nil || !proto.Equal(have, parse(c.want)) {
				t.Errorf("got %v (%v), want %s", have, err, c.want)
			}
		})
	}
}
