package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"syscall"
)

// Error is a request that got no answer. Its text is safe to show and the same on every try.
type Error struct {
	// Permanent means that nothing was sent, and that trying again cannot help.
	Permanent bool

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }

// Unwrap returns the cause, whose text may contain the whole URL.
func (e *Error) Unwrap() error { return e.cause }

// IsPermanent reports whether err is a permanent [*Error].
func IsPermanent(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Permanent
}

func describe(host string, err error) *Error {
	return &Error{
		Permanent: errors.Is(err, ErrLinkLocal), message: "cannot reach " + host + ": " + Cause(err), cause: err,
	}
}

// Cause names a network failure in words that contain no URL, port or time.
func Cause(err error) string {
	if errors.Is(err, ErrLinkLocal) {
		return ErrLinkLocal.Error()
	}
	if is[*net.DNSError](err) {
		return "the name does not resolve"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "its certificate has expired or is not valid yet"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	network, ok := errors.AsType[net.Error](err)
	switch {
	case is[x509.UnknownAuthorityError](err):
		return "its certificate is signed by an unknown authority"
	case is[x509.HostnameError](err):
		return "its certificate is for another name"
	case is[*tls.CertificateVerificationError](err):
		return "its certificate is not valid"
	case errors.Is(err, http.ErrSchemeMismatch), is[tls.RecordHeaderError](err):
		return "it does not speak TLS"
	case errors.Is(err, context.DeadlineExceeded), ok && network.Timeout():
		return "no answer in time"
	case errors.Is(err, context.Canceled):
		return "the call was cancelled"
	default:
		return "the connection ended without a valid answer"
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
