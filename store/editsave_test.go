package store

import (
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestARefusedEditLeavesNoRowsForTheNext(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	old := &booker{window: "old"}
	old.book(s)
	s.check(old.err)

	ctx := WithReach(t.Context(), &Reach{Clusters: []string{"east"}})
	filled := false
	_, err := s.Write(ctx, Request{}, func(w *Writer) ([]byte, error) {
		_, err := w.EditWindow(ctx, "old", func(e *Edit) error {
			e.Window.Spec.Title, filled = "Refused", true
			e.AddTask(maintenance.NewNodeTask("old", "west", "n1", "uid"))
			return nil
		})
		if !filled || err == nil {
			t.Errorf("the edit was made: %t, and saving it out of reach gave %v", filled, err)
		}
		// The next edit writes whatever is queued.
		_, err = w.EditWindow(ctx, "old", func(*Edit) error { return nil })
		return nil, err
	})
	s.check(err)
	s.want("SELECT id FROM tasks", "east.n1")
	s.want("SELECT cluster_id FROM shares", "east")
}
