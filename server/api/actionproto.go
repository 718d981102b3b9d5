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
	message := &v1.Action{
		Name: maintenance.NameOf(a), Description: a.Description,
		Timeout: durationToProto(a.Timeout), SafeWithoutDrain: a.SafeWithoutDrain,
		EachControlPlaneNode: a.EachControlPlaneNode,
		RestartsNode:         enumToProto[v1.Action_Restart](a.RestartsNode),
		ChangeTypes:          each(a.ChangeTypes, enumToProto[v1.Window_ChangeType, maintenance.ChangeType]),
		Parameters: each(a.Parameters, func(p maintenance.Parameter) *v1.Action_Parameter {
			return &v1.Action_Parameter{
				Name: p.Name, Description: p.Description, Required: p.Required, Default: p.Default, Pattern: p.Pattern,
			}
		}),
		CreateTime: timeToProto(a.CreateTime), UpdateTime: timeToProto(a.UpdateTime), Etag: a.Etag(),
	}
	mergeKind(message, kinds.Show(a))
	return message
}

func actionFromProto(sent *v1.Action, stored *maintenance.Action) (a *maintenance.Action, err error) {
	a = &maintenance.Action{
		Description: sent.GetDescription(), Timeout: sent.GetTimeout().AsDuration(),
		SafeWithoutDrain: sent.GetSafeWithoutDrain(), EachControlPlaneNode: sent.GetEachControlPlaneNode(),
		RestartsNode: enumFromProto[maintenance.Restart](sent.GetRestartsNode()),
		ChangeTypes:  each(sent.GetChangeTypes(), enumFromProto[maintenance.ChangeType, v1.Window_ChangeType]),
		Parameters: each(sent.GetParameters(), func(p *v1.Action_Parameter) maintenance.Parameter {
			return maintenance.Parameter{
				Name: strings.TrimSpace(p.GetName()), Description: p.GetDescription(), Required: p.GetRequired(),
				Default: p.GetDefault(), Pattern: p.GetPattern(),
			}
		}),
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
