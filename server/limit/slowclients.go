package limit

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/server/restinput"
)

const (
	// smallBody is the most that a request may send without a slot among the large bodies.
	smallBody = 64 << 10
	// bodyCeiling is a little over the API's limit, so that the API gets to name that limit itself.
	bodyCeiling = restinput.MaxBodyBytes + smallBody
)

// deadlineWriter drops a caller that stops reading. Its clock runs only during a write, so a stream may
// be silent for as long as it likes.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
}

// withDeadlines also starts the clock for the request's body. Reflection sends its questions at leisure.
func withDeadlines(w http.ResponseWriter, r *http.Request, timeout time.Duration) *deadlineWriter {
	control := http.NewResponseController(w)
	// net/http lifts the deadline at the end of a body. Without a body it would end the request.
	if r.ContentLength != 0 && !isReflection(r) {
		_ = control.SetReadDeadline(time.Now().Add(timeout))
	}
	return &deadlineWriter{ResponseWriter: w, control: control, timeout: timeout}
}

func (w *deadlineWriter) startClock() { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }

func (w *deadlineWriter) stopClock() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w *deadlineWriter) WriteHeader(code int) {
	if code == http.StatusTooManyRequests && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", strconv.Itoa(int(retryDelay.Seconds())))
	}
	w.ResponseWriter.WriteHeader(code)
}

func (w *deadlineWriter) Write(data []byte) (int, error) {
	w.startClock()
	defer w.stopClock()
	return w.ResponseWriter.Write(data)
}

func (w *deadlineWriter) FlushError() error {
	w.startClock()
	defer w.stopClock()
	return w.control.Flush()
}

func (w *deadlineWriter) Flush() { _ = w.FlushError() }

func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// meteredBody is a body of unknown length, as all of gRPC's are. gRPC over net/http buffers whatever
// arrives, so the bound has to be here. A body that turns out large waits, unread, for a slot.
type meteredBody struct {
	io.ReadCloser
	admit func() error
	// release ends a wait for a slot. A slot that was taken is freed when the request ends.
	release func()
	read    int
}

func (l *Limiter) meter(r *http.Request, caller string) *meteredBody {
	ctx, cancel := context.WithTimeout(r.Context(), l.timeout)
	admit := sync.OnceValue(func() error {
		if l.largeBodies.await(ctx, caller) != nil {
			return errors.New("too many large requests are under way; try again")
		}
		context.AfterFunc(r.Context(), func() { l.largeBodies.leave(caller) })
		return nil
	})
	return &meteredBody{ReadCloser: http.MaxBytesReader(nil, r.Body, bodyCeiling), admit: admit, release: cancel}
}

func (b *meteredBody) Read(into []byte) (int, error) {
	if b.read > smallBody {
		if err := b.admit(); err != nil {
			return 0, err
		}
	}
	n, err := b.ReadCloser.Read(into)
	b.read += n
	return n, err
}
