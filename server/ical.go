package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/calendar"
	"github.com/drydock-k8s/drydock/server/restinput"
)

const icalPath = "/v1/calendar.ics"

// serveICal is GetCalendar in another format. needsToken has put the principal in the context.
func (s *Server) serveICal(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
	defer cancel()
	req := &v1.GetCalendarRequest{}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err = cmp.Or(err, restinput.Query(query, req, nil)); err != nil {
		err = maintenance.Refuse(maintenance.Invalid, "INVALID_ARGUMENT", "%v", err)
	} else {
		err = checkWire(req)
	}
	var entries *calendar.Calendar
	if err == nil {
		entries, err = s.readCalendar(ctx, principalOf(ctx), req)
	}
	s.writeICal(w, r, "", entries, err)
}

// writeICal answers with the entries, or with the error of reading them. It logs no path, since a
// feed's holds its secret.
func (s *Server) writeICal(w http.ResponseWriter, r *http.Request, title string, entries *calendar.Calendar, err error) {
	if err != nil {
		st := statusOf(principalOf(r.Context()).discreet(err))
		if st.Code() == codes.Internal || st.Code() == codes.Unavailable {
			s.log.ErrorContext(r.Context(), "a calendar was not read", "error", err)
		}
		writeError(w, st, 0)
		return
	}
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_ = calendar.WriteICal(w, title, s.store.Installation(), entries) // Only a client that has gone can fail it.
}
