package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestOverlapsNameTheClustersAndCountTheNodesInCommon(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 0)
	midnight := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	hour := func(n int) time.Time { return midnight.Add(time.Duration(n) * time.Hour) }
	book := func(id string, start, end time.Time, most int32, nodes ...string) (found []string) {
		f.write(func(w *store.Writer) error {
			var clusters []string
			edit, err := w.Windows.Create(t.Context(), id, func(edit *store.Edit) error {
				edit.Window.Spec.StartTime, edit.Window.Spec.EndTime = start, end
				for _, name := range nodes {
					cluster, node, _ := strings.Cut(name, "/")
					edit.AddTask(maintenance.NewNodeTask(id, cluster, node, "uid"))
					clusters = append(clusters, cluster)
				}
				return nil
			})
			f.want(nil, err)
			overlaps, err := w.Windows.Overlaps(t.Context(), edit.Window, slices.Compact(clusters), most)
			for _, o := range overlaps {
				found = append(found, fmt.Sprint(o.Window, " ", o.Clusters, o.SharedNodes))
			}
			return err
		})
		return found
	}
	book("before", hour(0), hour(2), 1, "east/n1")
	book("both", hour(1), hour(3), 1, "east/n1", "east/n2", "north/n1", "west/n1")
	book("endless", hour(2), time.Time{}, 1, "west/n1")
	for n := range 12 {
		book(fmt.Sprint("apart", n), hour(0), hour(9), 1, "east/n2", "west/n2")
	}
	book("elsewhere", hour(2), hour(4), 1, "north/n1")
	book("after", hour(4), hour(5), 1, "east/n1")

	got := book("new", hour(2), hour(4), 10, "east/n1", "east/n3", "west/n1")
	want := []string{"both [east west] 2", "endless [west] 1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	got, want = book("open", hour(3), time.Time{}, 10, "east/n1"), []string{"new [east] 1", "after [east] 1"}
	if !slices.Equal(got, want) {
		t.Errorf("with no end, got %q, want %q", got, want)
	}
	if got := book("crowded", hour(0), hour(9), 2, "east/n1", "west/n1"); len(got) != 2 {
		t.Errorf("asked for two, got %q", got)
	}
}
