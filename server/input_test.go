package server

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestBadWindowsStoreNothing(t *testing.T) {
	overBoth(t, func(f *fixture) {
		got(f.actions.CreateAction(f.ctx, parse(f, &v1.CreateActionRequest{}, `"actionId": "patch", "action": {
			"webhook": {"url": "https://ops.example"},
			"parameters": [{"name": "version", "required": true, "pattern": "[0-9.]+"}]}`)))(f)
		const invalid, all = "INVALID_FIELD", allOfEast + ", "
		const plane = `"clusters": ["east"], "changeType": "CONTROL_PLANE_PATCH", `
		before := f.dump()
		for _, c := range []struct{ fields, reason, word string }{
			{`"allNodes": true`, invalid, "clusterSelector is required"},
			{`"clusters": ["east"], "nodes": [], "nodeSelector": ""`, invalid, "allNodes is required"},
			{`"clusters": ["east"], "nodeSelector": " "`, invalid, "never means every"},
			{`"clusters": ["east"], "nodeSelector": "a in b"`, invalid, `nodeSelector: "a in b"`},
			{`"clusters": ["east"], "nodes": [""]`, invalid, "nodes[0]"},
			{`"clusterSelector": "env=none", "allNodes": true`, invalid, "matches no cluster"},
			{`"clusters": ["wset"], "allNodes": true`, "UNKNOWN_CLUSTER", "wset"},
			{all + `"clusterSelector": "env=prod"`, invalid, "exclude each other"},
			{all + `"nodes": ["a"]`, invalid, "exclude each other"},
			{all + `"endTime": "2001-01-01T00:00:00Z"`, invalid, "in the past"},
			{
				all + `"startTime": "2100-01-02T00:00:00Z", "endTime": "2100-01-01T00:00:00Z"`,
				invalid, "not after startTime",
			},
			{all + `"maxUnavailable": "0"`, invalid, "maxUnavailable"},
			{all + `"maxUnavailable": "101%"`, invalid, `"10%"`},
			{all + `"maxFailures": -1`, invalid, "maxFailures"},
			{all + `"ticketUrl": "javascript:alert(1)"`, invalid, "ticketUrl"},
			{all + `"ticket": "` + strings.Repeat("x", 251) + `"`, invalid, "longer than 250"},
			{all + `"overrideBefore": "60s"`, invalid, "without a deadline"},
			{all + `"drain": {"skip": true, "timeout": "60s"}`, invalid, "drain.timeout"},
			{all + `"changeType": "LIVE_CHANGE", "drain": {"evictUnmanaged": true}`, invalid, "drain.evictUnmanaged"},
			{all + `"drain": {"leave": [{}]}`, invalid, "drain.leave[0]"},
			{all + `"verify": {"minReady": "3600s"}`, invalid, "verify.minReady"},
			{all + `"steps": [{"action": "none"}]`, invalid, "steps[0].phase"},
			{all + `"steps": [{"phase": "CLEANUP", "action": "gone"}]`, "UNKNOWN_ACTION", "steps[0].action"},
			{all + `"gates": ["quiet"]`, "UNKNOWN_GATE", "quiet"},
			{all + `"action": "patch"`, invalid, "parameters.version is required"},
			{all + `"action": "patch", "parameters": {"version": "1; reboot"}`, invalid, "1; reboot"},
			{all + `"action": "patch", "parameters": {"version": "1", "flavor": "1"}`, invalid, "flavor"},
			{all + `"action": "patch", "drain": {"skip": true}`, "ACTION_NOT_ALLOWED", "needs a drained node"},
			{`"clusterSelector": "env=prod", "allNodes": true, "together": true`, invalid, "one cluster"},
			{plane + `"allNodes": true`, invalid, "allNodes would have no effect"},
			{plane + `"verify": {"noPressure": true}`, invalid, "verify.noPressure"},
		} {
			f.refused(errOf(f.book("w", c.fields)), c.reason, c.word)
		}
		f.refused(errOf(f.book("No.Good", allOfEast)), invalid, "windowId")
		dry := got(f.windows.CreateWindow(f.ctx, parse(f, &v1.CreateWindowRequest{},
			`"validateOnly": true, "requestId": "r", "window": {`+allOfEast+`}`)))(f)
		f.equal(len(dry.GetPreflight()), 1)
		f.equal(f.dump(), before)
	})
}

func TestBadDefinitionsAndClustersStoreNothing(t *testing.T) {
	overBoth(t, func(f *fixture) {
		before := f.dump()
		for fields, word := range map[string]string{
			``:                              "webhook or job",
			`"webhook": {"url": "ftp://a"}`: "webhook.url",
			`"webhook": {"url": "https://u:p@ops.example"}`:                       "credentials",
			`"webhook": {"url": "https://ops.example", "secret": "short"}`:        "webhook.secret",
			`"webhook": {"url": "https://ops.example", "headers": {"X-Key": ""}}`: "X-Key",

			`"webhook": {"url": "https://ops.example"}, "parameters": [{"name": "a", "pattern": "("}]`: "pattern",

			`"job": {"namespace": "ops", "template": {"spec": {"boxes": []}}}`: "boxes",
		} {
			req := &v1.CreateActionRequest{ActionId: "a", Action: parse(f, &v1.Action{}, fields)}
			f.refused(errOf(f.actions.CreateAction(f.ctx, req)), "INVALID_FIELD", word)
		}
		f.refused(errOf(f.actions.CreateAction(f.ctx, &v1.CreateActionRequest{ActionId: "manual"})),
			"ALREADY_EXISTS", "built in")
		f.refused(errOf(f.gates.CreateGate(f.ctx, &v1.CreateGateRequest{GateId: "g"})), "INVALID_FIELD", "exactly one")
		const config = `{"clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"%s}}],
			"users": [{"name": "u", "user": {%s}}],
			"contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}]}`
		for text, word := range map[string]string{
			"":           "is required",
			"token: [no": "is not the text of a kubeconfig",
			fmt.Sprintf(config, "", `"exec": {"command": "absent-login"}`): "exec",
			fmt.Sprintf(config, "", `"auth-provider": {"name": "oidc"}`):   "auth-provider",
			fmt.Sprintf(config, "", `"tokenFile": "absent"`):               "tokenFile",
			fmt.Sprintf(config, "", `"client-key": "absent"`):              "client-key",
			fmt.Sprintf(config, "", `"client-certificate": "absent"`):      "client-certificate",
			fmt.Sprintf(config, `, "certificate-authority": "absent"`, ""): "certificate-authority",
		} {
			req := &v1.CreateClusterRequest{ClusterId: "c", Cluster: &v1.Cluster{Kubeconfig: text}}
			f.refused(errOf(f.clusters.CreateCluster(f.ctx, req)), "INVALID_FIELD", word)
		}
		f.equal(f.dump(), before)
	})
}

func TestGRPCRefusesWhatProtobufLetsThrough(t *testing.T) {
	f := start(t)
	newer := &v1.Drain{}
	newer.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
	for _, c := range []struct {
		window       *v1.Window
		reason, word string
	}{
		{&v1.Window{Drain: newer}, "UNKNOWN_FIELD", "999"},
		{&v1.Window{ChangeType: 99}, "INVALID_FIELD", `changeType: "99"`},
		{&v1.Window{Parameters: map[string]string{"a": "\x00"}}, "INVALID_FIELD", "NUL"},
		{&v1.Window{Nodes: make([]string, 10001)}, "INVALID_FIELD", "10000"},
		{&v1.Window{Drain: &v1.Drain{Timeout: durationpb.New(-1)}}, "INVALID_FIELD", "drain.timeout"},
	} {
		f.refused(errOf(f.windows.CreateWindow(f.ctx, &v1.CreateWindowRequest{Window: c.window})), c.reason, c.word)
	}
}
