package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/calendar"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/server/restinput"
	"github.com/drydock-k8s/drydock/store"
)

// ICal serves the calendar as iCalendar, which has no gRPC method.
type ICal struct {
	Store      *store.Store
	Forecaster *forecaster.Forecaster
	Auth       *auth.Authenticator
	Log        *slog.Logger
}

// ServeCalendar is GetCalendar in another format. The request's context must have the principal.
func (h ICal) ServeCalendar(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), limit.CallTimeout)
	defer cancel()
	req := &v1.GetCalendarRequest{}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err = cmp.Or(err, restinput.Query(query, req, nil)); err != nil {
		err = maintenance.Refuse(maintenance.Invalid, "INVALID_ARGUMENT", "%v", err)
	} else {
		err = cmp.Or(CheckRequest(req), NameClusters(ctx, h.Store, req))
	}
	var entries *calendar.Calendar
	if err == nil {
		entries, err = readCalendar(ctx, h.Store, h.Forecaster, req)
	}
	h.write(w, r, "", entries, err)
}

// write answers with the entries, or with the error of reading them. It logs no path, since a
// feed's contains its secret.
func (h ICal) write(w http.ResponseWriter, r *http.Request, title string, entries *calendar.Calendar, err error) {
	if err != nil {
		st := apierror.Status(auth.PrincipalOf(r.Context()).Redact(err))
		if st.Code() == codes.Internal || st.Code() == codes.Unavailable {
			h.Log.ErrorContext(r.Context(), "a calendar was not read", "error", err)
		}
		apierror.Write(w, st, 0)
		return
	}
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_ = calendar.WriteICal(w, title, h.Store.Installation(), entries) // Only a client that has gone can fail it.
}

// ServeFeed ignores the query, to which some calendar programs add a cache buster.
func (h ICal) ServeFeed(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		apierror.WriteRouting(w, r, http.StatusMethodNotAllowed)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), limit.CallTimeout)
	defer cancel()
	feed, err := h.Auth.FeedAt(ctx, r.URL.Path)
	var entries *calendar.Calendar
	if err == nil {
		entries, err = calendar.Read(ctx, h.Store, h.Forecaster,
			&feed.View, defaultRange(store.Now()), calendar.FeedLimit)
	}
	h.write(w, r, feed.Title, entries, err)
}
