// Package kinds lists the kinds of action, and answers what the server and the scheduler ask of them.
// A program that reads stored actions must import it, since that declares the kinds.
package kinds

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/job"
	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/action/ssh"
	"github.com/drydock-k8s/drydock/internal/action/webhook"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// definable lists the kinds that admins can define.
var definable = []action.Kind{
	webhook.Kind,
	job.Kind,
	ssh.Kind,
}

func init() {
	for _, kind := range definable {
		maintenance.DeclareActionKind(kind.Name, kind.Traits)
	}
}

// NewRunner returns a Runner of every kind.
func NewRunner(config action.Config, rebooting reboot.Config) *action.Runner {
	return action.NewRunner(config, append(slices.Clone(definable), reboot.Kind(rebooting))...)
}

// of returns an empty Kind for a built-in action.
func of(a *maintenance.Action) action.Kind {
	for _, kind := range definable {
		if kind.Name == a.Kind {
			return kind
		}
	}
	return action.Kind{}
}

// Define gives a its kind, settings and secrets. sent is the whole action in the API's JSON form, and
// stored is the action so far, which is empty for a new one.
func Define(a *maintenance.Action, sent maintenance.Document, stored *maintenance.Action) error {
	var names, given []string
	for _, kind := range definable {
		names = append(names, kind.Name)
		message, set := sent[kind.Name].(map[string]any)
		if !set {
			continue
		}
		// One kind's secrets must not be carried over to another.
		var kept maintenance.Document
		if stored.Kind == kind.Name {
			kept = stored.Secrets
		}
		settings, secrets, err := kind.Define(message, kept)
		if err != nil {
			return err
		}
		a.Kind, a.Settings, a.Secrets = kind.Name, maintenance.DocumentOf(settings), maintenance.DocumentOf(secrets)
		given = append(given, kind.Name)
	}
	switch len(given) {
	case 0:
		return maintenance.WrongField(names[0], "or "+strings.Join(names[1:], " or ")+
			` is required; for example {"webhook": {"url": "https://ops.example/patch"}}`)
	case 1:
		return nil
	default:
		return maintenance.WrongField(given[0], "and "+given[1]+
			" exclude each other; define two actions, and run one as a step")
	}
}

// Show returns the field of the action's kind in the API's JSON form, without a secret.
func Show(a *maintenance.Action) maintenance.Document {
	if show := of(a).Show; show != nil {
		return maintenance.Document{a.Kind: show(a)}
	}
	return maintenance.Document{a.Kind: a.Settings}
}

// Generate fills in the action's missing secrets. It returns them as Show would place them, or nil.
func Generate(a *maintenance.Action) maintenance.Document {
	if generate := of(a).Generate; generate != nil {
		if shown := generate(a); shown != nil {
			return maintenance.Document{a.Kind: shown}
		}
	}
	return nil
}

// Moved reports whether a run that began before a change would be started again after it, or be waited
// for in vain. fixed names all on which that depends.
func Moved(before, after *maintenance.Action) (moved bool, fixed []string) {
	moved, fixed = before.Kind != after.Kind, []string{"kind"}
	for _, kind := range []action.Kind{of(before), of(after)} {
		for _, name := range kind.Fixed {
			moved = moved || !reflect.DeepEqual(before.Settings[name], after.Settings[name])
			if field := kind.Name + "." + name; !slices.Contains(fixed, field) {
				fixed = append(fixed, field)
			}
		}
	}
	return moved, fixed
}

// CheckParameters refuses values that the action could not be given, so that booking can refuse them.
func CheckParameters(a *maintenance.Action, given map[string]string) error {
	if check := of(a).CheckParameters; check != nil {
		return check(a.Values(given))
	}
	return nil
}

// Probe tries the way to a node, for an action that logs in.
func Probe(ctx context.Context, a *maintenance.Action, host maintenance.Host) error {
	return of(a).Probe(ctx, a, host)
}
