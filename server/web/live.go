package web

import (
	"context"
	"io"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	// livePause merges a burst of events into one message.
	livePause = 250 * time.Millisecond
	// liveBeat keeps proxies from closing a quiet stream, and lets the page tell quiet from cut off.
	liveBeat = 15 * time.Second
)

// serveLive turns the API's event stream into server-sent events. They say only that something has
// changed, and the page fetches itself again, so a missed one loses nothing.
func (s *Site) serveLive(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	say := func(message string) {
		_, err := io.WriteString(w, "data: "+message+"\n\n")
		if err != nil || http.NewResponseController(w).Flush() != nil {
			cancel()
		}
	}
	v := &visit{Site: s, w: w, input: input{r: r.WithContext(ctx)}, ctx: ctx}
	if status.Code(v.relayEvents(say)) == codes.Unauthenticated {
		say("signed-out")
	}
}

func (v *visit) relayEvents(say func(string)) error {
	if err := v.identify(); err != nil {
		return err
	}
	changed, ended := make(chan struct{}, 1), make(chan error, 1)
	// The pages of a namespace's own people poll, since they may not hear of all that happens.
	if !ownsNamespaces(v.caller) {
		if err := v.watchEvents(changed, ended); err != nil {
			return err
		}
	}
	say("ready")
	for beat := time.Tick(liveBeat); ; {
		select {
		case <-v.ctx.Done():
			return v.ctx.Err()
		case err := <-ended:
			return err
		case <-changed:
			say("changed")
			time.Sleep(livePause)
		case <-beat:
			// The API ends the stream with its token, but knows nothing of signing out.
			if err := v.identify(); err != nil {
				return err
			}
			say("beat")
		}
	}
}

func (v *visit) watchEvents(changed chan<- struct{}, ended chan<- error) error {
	stream, err := v.api.events.WatchEvents(v.ctx, &v1.WatchEventsRequest{})
	if err != nil {
		return err
	}
	// Once the header has come, no event can be missed.
	if _, err := stream.Header(); err != nil {
		return err
	}
	go func() {
		for {
			if _, err := stream.Recv(); err != nil {
				ended <- err
				return
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return nil
}
