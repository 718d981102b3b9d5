package api

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

func nodeSettingsFromProto(m *v1.NodeSettings) maintenance.NodeSettings {
	s := valueOf[maintenance.NodeSettings](m)
	for i := range s.Notices {
		rule := &s.Notices[i]
		rule.Taint, rule.Condition = strings.TrimSpace(rule.Taint), strings.TrimSpace(rule.Condition)
		rule.Action = cmp.Or(maintenance.IDIn("actions", rule.Action), maintenance.ActionManual)
	}
	if rule := s.Silence; rule != nil {
		rule.Gate, rule.NodeLabel = maintenance.IDIn("gates", rule.Gate), cmp.Or(rule.NodeLabel, "node")
	}
	return *s
}

func checkNoClusterUses(ctx context.Context, w *store.Writer, d maintenance.Definition) error {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return err
	}
	if users := rules.ClustersUsing(d); len(users) > 0 {
		return maintenance.Refuse(maintenance.WrongState, "IN_USE",
			"%s is used by the nodeSettings of %s; edit those first", maintenance.NameOf(d), maintenance.Some(users))
	}
	return nil
}

// checkGateChange keeps a gate that silences rely on pointing at an Alertmanager.
func checkGateChange(ctx context.Context, w *store.Writer, _, after *maintenance.Gate) error {
	if after.Alertmanager != nil {
		return nil
	}
	return checkNoClusterUses(ctx, w, after)
}

// checkNodeSettings looks at settings that have changed, so that a fault in old ones never keeps an
// admin from pausing the cluster.
func checkNodeSettings(ctx context.Context, w *store.Writer, before, after *maintenance.NodeSettings) error {
	if len(maintenance.ChangedFields(before, after)) == 0 {
		return nil
	}
	rules, err := w.LockRules(ctx)
	if err != nil {
		return err
	}
	if err := rules.CheckNodeSettings(after); err != nil {
		return err
	}
	for i, rule := range after.Notices {
		if err := kinds.CheckParameters(rules.Actions[rule.Action], rule.Parameters); err != nil {
			return inField(maintenance.Item("nodeSettings.notices", i), err)
		}
	}
	return nil
}

// inField says which field a refusal is about.
func inField(field string, err error) error {
	refusal := (*maintenance.Error)(nil)
	if !errors.As(err, &refusal) {
		return err
	}
	placed := *refusal
	placed.Field, placed.Message = field, field+": "+refusal.Message
	return &placed
}
