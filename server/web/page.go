package web

import (
	"cmp"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var (
	errNoSuchPage  = status.Error(codes.NotFound, "There is no page at this address.")
	errForeignForm = status.Error(codes.PermissionDenied,
		"The form came from another site or an earlier sign-in, so nothing was done. Load the page again.")
)

// page is an answer: a body in the site's frame, a redirect, or a file.
type page struct {
	title string
	// section is the part of the navigation that it belongs to.
	section string
	body    templ.Component
	// live says that the page draws itself again when something changes.
	live bool
	// refusal is why a form is shown again. It sets the HTTP status.
	refusal  error
	redirect string
	file     []byte
}

func (v *visit) send(p page) {
	switch {
	case p.redirect != "":
		// http.Redirect would clean the path, which can turn "/./" and a slash into another host's address.
		v.w.Header().Set("Location", p.redirect)
		v.w.WriteHeader(http.StatusSeeOther)
	case p.body == nil:
		_, _ = v.w.Write(p.file)
	default:
		if v.caller != nil && v.inbox == nil && !ownsNamespaces(v.caller) {
			// The page is worth showing without the count in its navigation.
			v.inbox, _ = v.readInbox()
		}
		var html strings.Builder
		_ = frame(v, p).Render(v.ctx, &html) // It fails only when the browser has gone.
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		out := compressed(v.w, v.r)
		defer out.Close()
		v.w.WriteHeader(runtime.HTTPStatusFromCode(status.Code(cmp.Or(p.refusal, v.unknownZone))))
		_, _ = io.WriteString(out, maintenance.Printable(html.String()))
	}
}

func compressed(w http.ResponseWriter, r *http.Request) io.WriteCloser {
	w.Header().Add("Vary", "Accept-Encoding")
	if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		return plainWriter{w}
	}
	w.Header().Set("Content-Encoding", "gzip")
	out, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	return out
}

type plainWriter struct{ io.Writer }

func (plainWriter) Close() error { return nil }

func (v *visit) failure(err error) page {
	if _, forViewers := status.FromError(err); !forViewers {
		if v.r.Context().Err() == nil {
			v.config.Log.ErrorContext(v.ctx, "a page failed", "path", v.r.URL.Path, "error", err)
		}
		err = status.Error(codes.Unavailable, "The server could not finish the page. Its log says why.")
	}
	if status.Code(err) == codes.Unauthenticated {
		return v.askToSignIn(err)
	}
	e := v.explain(err)
	return page{title: e.title, refusal: err, body: failureView(v, e, status.Code(err))}
}

func (v *visit) askToSignIn(cause error) page {
	next := "/"
	if !v.posted() {
		next = v.r.URL.RequestURI()
	}
	if v.r.URL.Path != "/" {
		return page{redirect: "/signin?next=" + url.QueryEscape(next)}
	}
	return v.offerSignIn(next, cause)
}
