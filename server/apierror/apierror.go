// Package apierror turns errors into the answers that callers get, over gRPC and over HTTP.
package apierror

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const errorDomain = "drydock.dev"

// ErrStopping ends the streams of a replica that shuts down.
var ErrStopping = New(codes.Unavailable, "SHUTTING_DOWN",
	"this replica is shutting down; connect again, and resume from the last cursor", "").Err()

var codeOfKind = map[maintenance.ErrorKind]codes.Code{
	maintenance.Invalid:       codes.InvalidArgument,
	maintenance.NotFound:      codes.NotFound,
	maintenance.AlreadyExists: codes.AlreadyExists,
	maintenance.WrongState:    codes.FailedPrecondition,
	maintenance.Conflict:      codes.Aborted,
	maintenance.Forbidden:     codes.PermissionDenied,
}

// Status is the one place where an error becomes an answer. Only text that was written for callers
// gets through.
func Status(err error) *status.Status {
	if refusal := (*maintenance.Error)(nil); errors.As(err, &refusal) {
		info := &errdetails.ErrorInfo{Reason: refusal.Reason, Domain: errorDomain, Metadata: refusal.Details}
		return answer(codeOfKind[refusal.Kind], info, refusal.Message, refusal.Field)
	}
	if st, ok := status.FromError(err); ok {
		if len(st.Details()) > 0 {
			return st
		}
		// gRPC and the gateway refuse some requests by themselves.
		return New(st.Code(), code.Code_name[int32(st.Code())], st.Message(), "")
	}
	switch {
	case errors.Is(err, context.Canceled):
		return New(codes.Canceled, "CANCELLED", "the call was cancelled", "")
	case errors.Is(err, context.DeadlineExceeded) && !store.Unreachable(err):
		return New(codes.DeadlineExceeded, "DEADLINE_EXCEEDED",
			"the call ran out of time; repeat it with the same requestId", "")
	case store.Unavailable(err):
		return New(codes.Unavailable, "DATABASE_UNAVAILABLE",
			"the database is not available; try again, with the same requestId", "")
	default:
		return New(codes.Internal, "INTERNAL", "the server failed; its log says why", "")
	}
}

// New makes an answer with a reason for programs and, unless it is empty, the field at fault.
func New(c codes.Code, reason, message, field string) *status.Status {
	return answer(c, &errdetails.ErrorInfo{Reason: reason, Domain: errorDomain}, message, field)
}

func answer(c codes.Code, info *errdetails.ErrorInfo, message, field string) *status.Status {
	message, field = maintenance.Shorten(message, 2000), maintenance.Shorten(field, 300)
	details := []protoadapt.MessageV1{info}
	if field != "" {
		details = append(details, &errdetails.BadRequest{
			FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: field, Description: message}},
		})
	}
	st := status.New(c, message)
	if detailed, err := st.WithDetails(details...); err == nil {
		return detailed
	}
	return st
}

// InfoOf returns the reason and the details of an answer, or nil.
func InfoOf(err error) *errdetails.ErrorInfo {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info
		}
	}
	return nil
}

// Panic keeps the stack of a recovered panic for the log.
func Panic(cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) }
