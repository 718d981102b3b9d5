package web

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// extendField says that the form of a retry asks for a new end of the window.
const extendField = "extend"

func mayRetry(v *visit, t ownedTask) bool {
	w := t.window
	cancelled := w.GetState() == v1.Window_CANCELLED || w.GetState() == v1.Window_CANCELLING
	undone := w.GetRollback() != nil && t.GetKind() != v1.Task_ROLLBACK
	return t.GetState() == v1.Task_FAILED && t.GetSkippedBy() == "" && !cancelled && !undone &&
		(!v.outOfTime(t) || v.may(v1.WindowService_UpdateWindow_FullMethodName, w.GetName()))
}

// outOfTime is never so for a rollback, which goes on past the window's end.
func (c clock) outOfTime(t ownedTask) bool {
	end := t.window.GetEndTime()
	return t.GetKind() != v1.Task_ROLLBACK && end != nil && !timeOf(end).After(c.now)
}

func suggestEnd(v *visit, t ownedTask) {
	if v.outOfTime(t) {
		v.suggest(extendField, "yes")
		v.setTime("endTime", v.now.Truncate(time.Minute).Add(suggestedLength))
	}
}

// extendWindow leaves a window alone that someone has extended since the form was opened.
func extendWindow(v *visit, t ownedTask) error {
	if !v.outOfTime(t) {
		return nil
	}
	if v.value(extendField) == "" {
		// It has ended since the form was opened. The API refuses, and the form comes back with the field.
		suggestEnd(v, t)
		return nil
	}
	end, err := v.time("endTime")
	if err != nil {
		return err
	}
	w, err := v.api.windows.UpdateWindow(v.ctx, &v1.UpdateWindowRequest{
		Window:     &v1.Window{Name: t.window.GetName(), EndTime: stampOf(end)},
		UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"end_time"}},
	})
	if w.GetPendingEdit() != nil {
		return status.Error(codes.FailedPrecondition,
			"The new end waits for another operator's approval. Retry once it has been given.")
	}
	return err
}
