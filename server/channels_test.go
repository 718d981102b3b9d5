package server

import (
	"testing"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
)

func TestChannelsAndReleasesRefuseWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	f := start(t)
	channels, releases := v1.NewChannelServiceClient(f.conn), v1.NewReleaseServiceClient(f.conn)
	define := func(id, fields string) error {
		return errOf(channels.CreateChannel(f.ctx, &v1.CreateChannelRequest{
			ChannelId: id, Channel: parse(f, &v1.Channel{}, fields),
		}))
	}
	release := func(fields string) *v1.CreateReleaseRequest {
		return &v1.CreateReleaseRequest{
			Parent: "channels/rapid", ReleaseId: "r", Release: parse(f, &v1.Release{}, fields),
		}
	}
	subscribe := func(channel string) error {
		return errOf(f.clusters.UpdateCluster(f.ctx, &v1.UpdateClusterRequest{
			Cluster: &v1.Cluster{Name: "clusters/prod", Channel: channel},
		}))
	}
	const hook, good = `"webhook": {"url": "http://127.0.0.1:1"}`, `"version": "1.34.3", "action": "patch"`
	f.addCluster("prod", map[string]string{"env": "prod"})
	got(f.gates.CreateGate(f.ctx, &v1.CreateGateRequest{GateId: "errors", Gate: parse(f, &v1.Gate{}, hook)}))(f)
	got(f.actions.CreateAction(f.ctx, &v1.CreateActionRequest{
		ActionId: "patch", Action: parse(f, &v1.Action{}, hook),
	}))(f)

	f.refused(define("rapid", `"next": "stable"`), "UNKNOWN_CHANNEL", "next")
	f.refused(define("rapid", `"next": "rapid"`), "INVALID_FIELD", "circle")
	f.refused(define("rapid", `"gates": ["absent"]`), "UNKNOWN_GATE")
	f.refused(define("rapid", `"maxUnavailable": "0"`), "INVALID_FIELD", "maxUnavailable")
	f.refused(define("rapid", `"endOfSupport": [{"version": "1.33"}]`), "INVALID_FIELD", "endOfSupport[0].time")
	f.refused(subscribe("stable"), "UNKNOWN_CHANNEL")
	f.must(define("stable", `"gates": ["errors"]`))
	f.must(define("rapid", `"next": "stable"`))
	f.must(subscribe("stable"))
	loop := &v1.UpdateChannelRequest{Channel: &v1.Channel{Name: "channels/stable", Next: "rapid"}}
	f.refused(errOf(channels.UpdateChannel(f.ctx, loop)), "INVALID_FIELD", "stable, rapid, stable")

	f.refused(errOf(releases.CreateRelease(f.ctx, release(`"version": "1.34", "action": "patch"`))),
		"INVALID_FIELD", "version")
	f.refused(errOf(releases.CreateRelease(f.ctx, release(good+`, "controlPlaneAction": "reboot"`))),
		"INVALID_FIELD", "controlPlaneAction")
	f.refused(errOf(releases.CreateRelease(f.ctx, release(good+`, "changeType": "LIVE_CHANGE"`))), "ACTION_NOT_ALLOWED")
	const blueGreen = `"strategy": {"blueGreen": {"provision": "patch", "retire": "patch"}}`
	f.refused(errOf(releases.CreateRelease(f.ctx, release(good+", "+blueGreen))), "INVALID_FIELD", "action")
	f.must(define("careful", `"waves": [{"clusterSelector": "env=prod", "canary": 1}]`))
	careful := release(`"version": "1.34.3", ` + blueGreen)
	careful.Parent = "channels/careful"
	f.refused(errOf(releases.CreateRelease(f.ctx, careful)), "INVALID_FIELD", "canary")
	dev := f.as("dev", auth.Operator, "env=dev")
	f.refused(errOf(releases.CreateRelease(dev, release(good))), "CLUSTER_NOT_ALLOWED")
	name := got(releases.CreateRelease(f.ctx, release(good)))(f).GetName()
	f.refused(errOf(releases.PromoteRelease(dev, &v1.PromoteReleaseRequest{Name: name})), "CLUSTER_NOT_ALLOWED")

	f.refused(errOf(f.gates.DeleteGate(f.ctx, &v1.DeleteGateRequest{Name: "gates/errors"})),
		"IN_USE", "channels/stable")
	f.refused(errOf(f.actions.DeleteAction(f.ctx, &v1.DeleteActionRequest{Name: "actions/patch"})), "IN_USE", name)
	f.refused(errOf(channels.DeleteChannel(f.ctx, &v1.DeleteChannelRequest{Name: "channels/stable"})), "IN_USE",
		"channels/rapid", "clusters/prod")
	f.refused(errOf(channels.DeleteChannel(f.ctx, &v1.DeleteChannelRequest{Name: "channels/rapid"})), "IN_USE", name)

	got(releases.WithdrawRelease(f.ctx, &v1.WithdrawReleaseRequest{Name: name}))(f)
	f.refused(errOf(releases.PromoteRelease(f.ctx, &v1.PromoteReleaseRequest{Name: name})), "WRONG_RELEASE_STATE")
	got(f.actions.DeleteAction(f.ctx, &v1.DeleteActionRequest{Name: "actions/patch"}))(f)
	got(channels.DeleteChannel(f.ctx, &v1.DeleteChannelRequest{Name: "channels/rapid"}))(f)
	f.equal(len(got(releases.ListReleases(f.ctx, &v1.ListReleasesRequest{Parent: "channels/-"}))(f).GetReleases()), 0)
}
