package api

import (
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func actionToProto(a *maintenance.Action) *v1.Action {
	message := definitionToProto[*v1.Action](a)
	mergeKind(message, kinds.Show(a))
	return message
}

func actionFromProto(sent *v1.Action, stored *maintenance.Action) (a *maintenance.Action, err error) {
	a = valueOf[maintenance.Action](sent)
	for i, p := range a.Parameters {
		a.Parameters[i].Name = strings.TrimSpace(p.Name)
	}
	var fields maintenance.Document
	text, err := protojson.Marshal(sent)
	if err != nil || json.Unmarshal(text, &fields) != nil {
		return nil, maintenance.WrongField("action", "cannot be written as JSON")
	}
	if err := kinds.Define(a, fields, stored); err != nil {
		return nil, err
	}
	return a, maintenance.FirstError(a.Check(), kinds.CheckParameters(a, nil))
}

// mergeKind takes in what a kind shows of an action. Kinds speak the API's JSON, so that they need no protobuf
// types, and the server needs to know none of them.
func mergeKind(into *v1.Action, fields maintenance.Document) {
	text, _ := json.Marshal(fields) // They came from such a message.
	if shown := new(v1.Action); (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, shown) == nil {
		proto.Merge(into, shown)
	}
}
