package store

import (
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestARefusedEditWritesNothingEvenIfItsTransactionGoesOn(t *testing.T) {
	t.Parallel()
	s := newSession(t, 0)
	s.change(func(w *Writer) error { s.create(w, "old"); return nil })

	ctx := WithReach(t.Context(), &Reach{Clusters: []string{"east"}})
	filled := false
	_, err := s.Write(ctx, Request{}, func(w *Writer) ([]byte, error) {
		_, err := w.Windows.Edit(ctx, "old", func(e *Edit) error {
			e.Window.Spec.Title, filled = "Refused", true
			e.AddTask(maintenance.NewNodeTask("old", "west", "n1", "uid"))
			return nil
		})
		if !filled || err == nil {
			t.Errorf("the edit was made: %t, and saving it out of reach gave %v", filled, err)
		}
		return nil, nil
	})
	s.check(err)
	s.want("SELECT id FROM tasks", "east.n1")
	s.want("SELECT cluster_id FROM shares", "east")
}

func TestAFailedStatementStoresNothingEvenIfIgnored(t *testing.T) {
	t.Parallel()
	s := newSession(t, 0)
	_, err := s.Write(t.Context(), Request{}, func(w *Writer) ([]byte, error) {
		s.create(w, "w")
		_ = w.Tickets.SetDigest(t.Context(), "no-such-window", []byte("digest"))
		return nil, nil
	})
	if err == nil {
		t.Error("the transaction was acknowledged")
	}
	s.want("SELECT id FROM windows")
}
