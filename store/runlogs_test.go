package store_test

import (
	"fmt"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestATaskKeepsTheLogsOfItsLastRunsUntilItsWindowGoes(t *testing.T) {
	t.Parallel()
	f, ctx := newFleet(t, 1), t.Context()
	detail, err := f.Windows.Get(ctx, "w")
	f.want(nil, err)
	key := store.RunKey{Window: "w", WindowUID: detail.Window.UID, Task: "c0.n1"}
	for run := range 12 {
		key.Run = int64(run + 1)
		f.want(nil, f.Tasks.SaveLog(ctx, key, store.RunLog{Tail: "begun"}))
		f.want(nil, f.Tasks.SaveLog(ctx, key, store.RunLog{Tail: fmt.Sprint("run ", key.Run)}))
	}
	logs, err := f.Tasks.Logs(ctx, "w", key.Task, 0)
	if err != nil || len(logs) != 10 || logs[0].Tail != "run 3" || logs[9].Tail != "run 12" {
		t.Errorf("got %+v (%v), want runs 3 to 12", logs, err)
	}

	f.write(func(w *store.Writer) error {
		return w.Windows.Delete(ctx, "w", func(*maintenance.Window) error { return nil })
	})
	f.book("w", "c0")
	f.want(nil, f.Tasks.SaveLog(ctx, key, store.RunLog{Tail: "late"}))
	if logs, err = f.Tasks.Logs(ctx, "w", key.Task, 0); err != nil || len(logs) > 0 {
		t.Errorf("a new window of the same ID has the logs %+v (%v)", logs, err)
	}
}
