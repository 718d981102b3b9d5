package server

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestAClusterIsKnownByItsContextAndInAnyCase(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/Shop"
	overBoth(t, func(f *fixture) {
		call := func(id, name string) {
			got(f.clusters.UpdateCluster(f.ctx, &v1.UpdateClusterRequest{
				Cluster:    &v1.Cluster{Name: "clusters/" + id, DisplayName: name},
				UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"display_name"}},
			}))(f)
		}
		call("EAST", arn)
		for id, name := range map[string]string{"upper": "EAST", "context": arn} {
			w := got(f.book(id, `"clusters": ["`+name+`"], "nodes": ["`+name+`/a"]`))(f)
			f.equal(strings.Join(append(w.GetClusters(), w.GetNodes()...), " "), "east east/a")
			listed := got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{
				Filter: "cluster = " + name + " AND name = " + id,
			}))(f)
			f.equal(len(listed.GetWindows()), 1)
		}

		f.addCluster("west", nil)
		call("west", arn)
		f.refused(errOf(f.book("both", `"clusters": ["`+arn+`"], "allNodes": true`)), "INVALID_FIELD", "east, west")
		call("west", "east")
		f.equal(got(f.book("id", allOfEast))(f).GetClusters()[0], "east")
		call("west", "north")
		f.refused(errOf(f.clusters.DeleteCluster(f.ctx, &v1.DeleteClusterRequest{Name: "clusters/north"})), "NOT_FOUND")
	})
}
