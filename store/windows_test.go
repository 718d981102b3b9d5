package store_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestATakenIDIsRefusedAndItsWindowLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	for _, c := range []struct {
		dryRun bool
		later  error
	}{{}, {dryRun: true}, {later: maintenance.Refuse(maintenance.WrongState, "NO_PERMITTED_TIME", "it is frozen")}} {
		_, err := f.Write(t.Context(), store.Request{DryRun: c.dryRun}, func(w *store.Writer) ([]byte, error) {
			_, err := w.Windows.Create(t.Context(), "w", func(edit *store.Edit) error {
				edit.Window.Spec.Normalize(edit.Now())
				edit.AddTask(maintenance.NewNodeTask("w", "c0", "n2", "uid"))
				return nil
			})
			return nil, cmp.Or(err, c.later)
		})
		if refusal, ok := errors.AsType[*maintenance.Error](err); !ok || refusal.Reason != "ALREADY_EXISTS" {
			t.Errorf("%+v gave %v", c, err)
		}
	}
	work := store.OpenWork{}
	f.want(nil, f.Windows.Refresh(t.Context(), "c0", work, nil))
	if tasks := work["w"].Tasks; len(tasks) != 1 || tasks[0].Node != "n1" {
		t.Errorf("the window now has the tasks %v", tasks)
	}
}
