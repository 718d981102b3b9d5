package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func mask(paths ...string) *fieldmaskpb.FieldMask { return &fieldmaskpb.FieldMask{Paths: paths} }

func TestRepeatedRequestsGiveOneResult(t *testing.T) {
	overBoth(t, func(f *fixture) {
		req := parse(f, &v1.CreateWindowRequest{},
			`"requestId": "once", "window": {`+allOfEast+`, "labels": {"a": "1", "b": "2", "c": "3"}}`)
		replies, errs := make([]*v1.Window, 8), make([]error, 8)
		var group sync.WaitGroup
		for i := range replies {
			group.Go(func() { replies[i], errs[i] = f.windows.CreateWindow(f.ctx, req) })
		}
		group.Wait()
		for i, reply := range replies {
			f.must(errs[i])
			f.equal(proto.Equal(reply, replies[0]), true)
		}
		f.equal(f.eventTypes(`type = "window.*"`), "window.created")

		got(f.windows.CancelWindow(f.ctx, &v1.CancelWindowRequest{Name: replies[0].GetName()}))(f)
		req.RequestId = ""
		byHeader := metadata.AppendToOutgoingContext(f.ctx, "idempotency-key", "once")
		f.equal(proto.Equal(got(f.windows.CreateWindow(byHeader, req))(f), replies[0]), true)
		req.Window.Title = "another"
		f.refused(errOf(f.windows.CreateWindow(byHeader, req)), "REQUEST_ID_REUSED", "once")
	})
}

func TestUpdatesFollowMasksAndEtags(t *testing.T) {
	overBoth(t, func(f *fixture) {
		first := got(f.book("w", allOfEast+`, "title": "old", "endTime": "2100-01-01T00:00:00Z",
			"drain": {"timeout": "60s", "evictUnmanaged": true}`))(f)
		update := func(fields string, paths ...string) (*v1.Window, error) {
			req := &v1.UpdateWindowRequest{Window: parse(f, &v1.Window{}, `"name": "windows/w", `+fields)}
			if len(paths) > 0 {
				req.UpdateMask = mask(paths...)
			}
			return f.windows.UpdateWindow(f.ctx, req)
		}
		same := got(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{Window: first}))(f)
		f.equal(same.GetEtag(), first.GetEtag())

		w := got(update(`"drain": {"timeout": "90s"}, "state": "SUCCEEDED", "etag": "` + first.GetEtag() + `"`))(f)
		f.equal(w.GetDrain().GetTimeout().GetSeconds(), int64(90))
		f.equal(w.GetDrain().GetEvictUnmanaged(), true)
		f.equal(w.GetState(), v1.Window_PLANNED)
		f.equal(w.GetEditor(), "admin")
		f.refused(errOf(update(`"title": "late", "etag": "`+first.GetEtag()+`"`)), "ETAG_MISMATCH")
		f.refused(errOf(f.windows.PauseWindow(f.ctx, &v1.PauseWindowRequest{Name: "windows/w", Etag: first.GetEtag()})),
			"ETAG_MISMATCH")

		w = got(update(`"title": "unmasked"`, "end_time", "drain.evict_unmanaged"))(f)
		f.equal(w.GetTitle(), "old")
		f.equal(w.GetEndTime() == nil && !w.GetDrain().GetEvictUnmanaged(), true)
		f.refused(errOf(update(`"title": "x"`, "drain.timeuot")), "INVALID_FIELD", "updateMask")
		f.refused(errOf(update(`"title": "x"`, "clusters")), "INVALID_FIELD", "clusters")

		w = got(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{
			Window: parse(f, &v1.Window{}, `"name": "windows/w", `+allOfEast), UpdateMask: mask("*"),
		}))(f)
		f.equal(w.GetTitle() == "" && w.GetDrain() == nil, true)
	})
}

func TestSecretsAreShownOnceAndNeverStoredInClear(t *testing.T) {
	overBoth(t, func(f *fixture) {
		const header = "the-header-value"
		req := parse(f, &v1.CreateActionRequest{}, `"actionId": "patch", "requestId": "r",
			"action": {"webhook": {"url": "https://ops.example", "headers": {"X-Key": "`+header+`"}}}`)
		secret := got(f.actions.CreateAction(f.ctx, req))(f).GetWebhook().GetSecret()
		f.equal(strings.HasPrefix(secret, "whsec_"), true)
		f.equal(got(f.actions.CreateAction(f.ctx, req))(f).GetWebhook().GetSecret(), secret)

		read := got(f.actions.GetAction(f.ctx, &v1.GetActionRequest{Name: "actions/patch"}))(f)
		read.Description = "sent back as read"
		seen := []any{
			read, got(f.actions.UpdateAction(f.ctx, &v1.UpdateActionRequest{Action: read, UpdateMask: mask("*")}))(f),
			got(f.actions.ListActions(f.ctx, &v1.ListActionsRequest{}))(f),
			got(f.gates.CreateGate(f.ctx, parse(f, &v1.CreateGateRequest{}, `"gateId": "g", "requestId": "g",
				"gate": {"prometheus": {"url": "http://prometheus:9090", "query": "up",
					"headers": {"X-Key": "`+header+`"}}}`)))(f),
			got(f.clusters.GetCluster(f.ctx, &v1.GetClusterRequest{Name: "clusters/east"}))(f),
			got(f.clusters.ListClusters(f.ctx, &v1.ListClustersRequest{}))(f),
			f.dump(), f.log.String(),
		}
		for _, hidden := range []string{secret, header, clusterToken, testToken} {
			if text := fmt.Sprint(seen...); strings.Contains(text, hidden) {
				f.Errorf("%s is in %s", hidden, text)
			}
		}
		kept := got(f.server.store.Rules(f.ctx))(f).Actions["patch"]
		f.equal(kept.Description, read.GetDescription())
		var secrets maintenance.WebhookSecrets
		f.equal(kept.Secrets.Into(&secrets), nil)
		f.equal(secrets.Secret, secret)
		f.equal(secrets.Headers["X-Key"], header)
	})
}

func TestDefinitionsInUseStay(t *testing.T) {
	overBoth(t, func(f *fixture) {
		job := got(f.actions.CreateAction(f.ctx, parse(f, &v1.CreateActionRequest{}, `"actionId": "tidy", "action": {
			"safeWithoutDrain": true,
			"job": {"namespace": "ops", "template": {"spec": {"containers": [
				{"name": "main", "image": "tidy:1", "securityContext": {"runAsUser": 1000650000}}]}}}}`)))(f)
		f.equal(got(f.actions.UpdateAction(f.ctx, &v1.UpdateActionRequest{Action: job}))(f).GetEtag(), job.GetEtag())
		got(f.gates.CreateGate(f.ctx, parse(f, &v1.CreateGateRequest{},
			`"gateId": "quiet", "gate": {"alertmanager": {"url": "http://alerts:9093"}}`)))(f)
		w := got(f.book("w", `"clusters": ["clusters/east"], "allNodes": true, "gates": ["gates/quiet"],
			"steps": [{"phase": "CLEANUP", "action": "actions/tidy"}]`))(f)
		f.equal(w.GetClusters()[0]+w.GetGates()[0]+w.GetSteps()[0].GetAction(), "eastquiettidy")

		remove := func() []error {
			return []error{
				errOf(f.actions.DeleteAction(f.ctx, &v1.DeleteActionRequest{Name: "actions/tidy"})),
				errOf(f.gates.DeleteGate(f.ctx, &v1.DeleteGateRequest{Name: "gates/quiet"})),
				errOf(f.clusters.DeleteCluster(f.ctx, &v1.DeleteClusterRequest{Name: "clusters/east"})),
			}
		}
		for _, err := range remove() {
			f.refused(err, "IN_USE")
		}
		f.refused(errOf(f.windows.DeleteWindow(f.ctx, &v1.DeleteWindowRequest{Name: "windows/w"})),
			"WRONG_WINDOW_STATE")
		got(f.clusters.AbandonCluster(f.ctx, &v1.AbandonClusterRequest{Name: "clusters/east"}))(f)
		for _, err := range remove() {
			f.must(err)
		}
		got(f.windows.DeleteWindow(f.ctx, &v1.DeleteWindowRequest{Name: "windows/w"}))(f)
		f.refused(errOf(f.tasks.ListTasks(f.ctx, &v1.ListTasksRequest{Parent: "windows/w"})), "NOT_FOUND")
		f.equal(f.eventTypes(`type = "*.deleted" AND actor = admin`),
			"action.deleted gate.deleted cluster.deleted window.deleted")
	})
}
