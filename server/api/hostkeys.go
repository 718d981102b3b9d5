package api

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/action/ssh"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store/listing"
)

// hostKeysPage keeps a page of hosts that are all silent within a client's usual minute.
const hostKeysPage = 250

func (s *actionService) ScanHostKeys(
	ctx context.Context, req *v1.ScanHostKeysRequest,
) (*v1.ScanHostKeysResponse, error) {
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	action := rules.Actions[maintenance.IDIn("actions", req.GetName())]
	cluster := maintenance.IDIn("clusters", req.GetCluster())
	selector, err := labels.Parse(req.GetNodeSelector())
	switch {
	case action == nil:
		return nil, maintenance.Missing(req.GetName())
	case cluster == "":
		return nil, maintenance.WrongField("cluster", "is required; for example east")
	case err != nil:
		return nil, maintenance.InvalidField("nodeSelector", req.GetNodeSelector(),
			"is not a label selector", "pool=web")
	}
	hosts, err := s.booker.Hosts(ctx, cluster, selector)
	if err != nil {
		return nil, err
	}
	page, err := listing.PageOf(s.store.Keys, "hosts of "+cluster, hosts,
		func(host *maintenance.Host) string { return host.Node },
		listing.Query{PageSize: hostKeysPage, PageToken: req.GetPageToken()})
	if err != nil {
		return nil, err
	}
	keys, err := ssh.ScanHostKeys(ctx, action, page.Items)
	return &v1.ScanHostKeysResponse{NextPageToken: page.Next, HostKeys: each(keys, func(key ssh.HostKey) *v1.HostKey {
		return &v1.HostKey{
			Node: key.Node, Address: key.Address, State: enumToProto[v1.HostKey_State](key.State),
			Fingerprint: key.Fingerprint, Line: key.Line, Error: key.Error,
		}
	})}, err
}
