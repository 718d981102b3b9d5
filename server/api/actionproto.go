package api

import (
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func actionToProto(a *maintenance.Action) *v1.Action {
	message := &v1.Action{
		Name: maintenance.NameOf(a), Description: a.Description, Webhook: webhookToProto(a.Webhook, a.Secrets),
		Timeout: durationToProto(a.Timeout), SafeWithoutDrain: a.SafeWithoutDrain,
		RestartsNode: enumToProto[v1.Action_Restart](a.RestartsNode),
		ChangeTypes:  each(a.ChangeTypes, enumToProto[v1.Window_ChangeType, maintenance.ChangeType]),
		Parameters: each(a.Parameters, func(p maintenance.Parameter) *v1.Action_Parameter {
			return &v1.Action_Parameter{Name: p.Name, Description: p.Description, Required: p.Required, Default: p.Default, Pattern: p.Pattern}
		}),
		CreateTime: timeToProto(a.CreateTime), UpdateTime: timeToProto(a.UpdateTime), Etag: a.Etag(),
	}
	if a.Job != nil {
		message.Job = &v1.Action_Job{Namespace: a.Job.Namespace, Template: &structpb.Struct{}}
		_ = message.GetJob().GetTemplate().UnmarshalJSON(a.Job.Template) // It was stored from a Struct.
	}
	return message
}

func actionFromProto(sent *v1.Action, stored *maintenance.Action) (a *maintenance.Action, err error) {
	a = &maintenance.Action{
		Description: sent.GetDescription(), Timeout: sent.GetTimeout().AsDuration(), SafeWithoutDrain: sent.GetSafeWithoutDrain(),
		RestartsNode: enumFromProto[maintenance.Restart](sent.GetRestartsNode()),
		ChangeTypes:  each(sent.GetChangeTypes(), enumFromProto[maintenance.ChangeType, v1.Window_ChangeType]),
		Parameters: each(sent.GetParameters(), func(p *v1.Action_Parameter) maintenance.Parameter {
			return maintenance.Parameter{
				Name: strings.TrimSpace(p.GetName()), Description: p.GetDescription(), Required: p.GetRequired(),
				Default: p.GetDefault(), Pattern: p.GetPattern(),
			}
		}),
	}
	if hook := sent.GetWebhook(); hook != nil {
		if a.Webhook, a.Secrets, err = webhookFromProto(hook, stored.Secrets); err != nil {
			return nil, err
		}
	}
	if job := sent.GetJob(); job != nil {
		if a.Job, err = jobFromProto(job, stored.Job); err != nil {
			return nil, err
		}
	}
	return a, maintenance.FirstError(a.Check(), action.CheckParameters(a, nil))
}

func jobFromProto(sent *v1.Action_Job, stored *maintenance.Job) (job *maintenance.Job, err error) {
	job = &maintenance.Job{Namespace: strings.TrimSpace(sent.GetNamespace())}
	if sent.GetTemplate() != nil {
		// Unlike protojson, this writes a large whole number without an exponent.
		if job.Template, err = json.Marshal(sent.GetTemplate().AsMap()); err != nil {
			return nil, maintenance.WrongField("job.template", "cannot be written as JSON")
		}
	}
	// Postgres reorders keys, which must not make an untouched template count as changed.
	if old := new(structpb.Struct); stored != nil && old.UnmarshalJSON(stored.Template) == nil && proto.Equal(old, sent.GetTemplate()) {
		job.Template = stored.Template
	}
	return job, action.CheckJob(job)
}
