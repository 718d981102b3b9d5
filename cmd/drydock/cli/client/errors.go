package client

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The exit codes. Scripts rely on them, and docs/cli.md lists them.
const (
	ExitFailed      = 1
	ExitInvalid     = 2
	ExitNotFound    = 3
	ExitDenied      = 4
	ExitConflict    = 5
	ExitUnreachable = 6
	ExitUnfinished  = 7
	ExitInterrupted = 130
)

type codedError struct {
	error
	code int
}

func (e codedError) ExitCode() int { return e.code }
func (e codedError) Unwrap() error { return e.error }

// Exit returns an error that ends the program with the code.
func Exit(code int, format string, args ...any) error {
	return codedError{fmt.Errorf(format, args...), code}
}

// Invalid marks err, which may be nil, as a mistake in the user's input.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, ExitInvalid}
}

// refusalError is the service's answer without gRPC's "rpc error: code = ..." around it.
type refusalError struct {
	status *status.Status
	text   string
	code   int
}

func (e *refusalError) Error() string              { return e.text }
func (e *refusalError) ExitCode() int              { return e.code }
func (e *refusalError) GRPCStatus() *status.Status { return e.status }

func explain(err error, to Context) error {
	st, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	refusal := &refusalError{status: st, text: st.Message(), code: ExitFailed}
	switch st.Code() {
	case codes.InvalidArgument, codes.OutOfRange:
		refusal.code = ExitInvalid
	case codes.NotFound:
		refusal.code = ExitNotFound
	case codes.Unauthenticated:
		refusal.code = ExitDenied
		if refusal.text = to.Server + " refused the token: " + st.Message(); to.Token == "" {
			refusal.text = to.Server +
				" needs a token; set DRYDOCK_TOKEN, save one with drydock context set, or run drydock login"
		}
	case codes.PermissionDenied:
		refusal.code = ExitDenied
	case codes.AlreadyExists, codes.FailedPrecondition, codes.Aborted:
		refusal.code = ExitConflict
	case codes.Unavailable, codes.DeadlineExceeded:
		if refusal.code = ExitUnreachable; len(st.Details()) == 0 {
			refusal.text = "no answer from " + to.Server +
				"; check --server or DRYDOCK_SERVER, and its http:// or https:// (" + st.Message() + ")"
		}
	case codes.Canceled:
		return codedError{context.Canceled, ExitInterrupted}
	default:
	}
	return refusal
}

// Transient reports whether the same call may work later, as while the service restarts.
func Transient(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.DeadlineExceeded || retryAfter(err) > 0
}

// retryAfter is how long an overloaded service has asked the caller to wait, or zero.
func retryAfter(err error) time.Duration {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.GetRetryDelay().AsDuration()
		}
	}
	return 0
}
