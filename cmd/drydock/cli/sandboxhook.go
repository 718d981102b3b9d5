package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// demoHook stands in for a patching system: it takes its time, and reports success. It also
// serves the provision and retire hooks, each under the ID of its action.
type demoHook struct {
	*http.Server
	url string
}

func startDemoHook(ctx context.Context, work time.Duration, provider http.Handler) (*demoHook, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/"+demoAction {
				provider.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			select {
			case <-time.After(work):
				fmt.Fprint(w, "The sandbox pretended to patch the node.")
			case <-r.Context().Done():
			}
		}),
	}
	go func() { _ = server.Serve(listener) }()
	return &demoHook{server, "http://" + listener.Addr().String() + "/"}, nil
}
