package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// The page's script writes these two cookies. They contain no secret.
const (
	zoneCookie  = "drydock-zone"
	themeCookie = "drydock-theme"
)

// visit is one request for a page, and what every template needs to know of it.
type visit struct {
	*Site
	input
	w http.ResponseWriter
	// ctx carries the viewer's token.
	ctx context.Context

	// caller is nil until the viewer is known.
	caller      *v1.Caller
	permissions Permissions
	// secret is what the viewer's browser has shown, and session says that it was a cookie.
	secret  string
	session bool
	inbox   *inbox
	// titles are those that the page's messages have needed so far, by resource name.
	titles map[string]string
	// unknownZone is why the page is not in the zone that was asked for.
	unknownZone error
}

type handler func(*visit) (page, error)

func (s *Site) public(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{
			Site: s, w: w, input: input{clock{now: time.Now(), zone: time.UTC}, r}, ctx: r.Context(),
			titles: map[string]string{},
		}
		var p page
		err := v.read()
		if err == nil {
			p, err = handle(v)
		}
		if err != nil {
			p = v.failure(err)
		}
		v.send(p)
	}
}

func (s *Site) private(handle handler) http.HandlerFunc {
	return s.public(func(v *visit) (page, error) {
		if err := v.identify(); err != nil {
			return page{}, err
		}
		if v.posted() && !validFormToken(v.secret, v.r.PostFormValue(formTokenField)) {
			return page{}, errForeignForm
		}
		return handle(v)
	})
}

// read takes in the form and the zone.
func (v *visit) read() error {
	if v.origins.Check(v.r) != nil {
		return errForeignForm
	}
	if v.posted() && (v.r.ContentLength < 0 || v.r.ContentLength > strangersFormBytes) && v.identify() != nil {
		return status.Error(codes.InvalidArgument, "The form is too long to be read before signing in.")
	}
	if err := v.r.ParseForm(); err != nil {
		return status.Error(codes.InvalidArgument, "The address or the form cannot be read: "+err.Error())
	}
	if !utf8.ValidString(v.r.URL.Path) || !validText(v.r.Form) {
		return status.Error(codes.InvalidArgument, "The address or the form holds text that is not UTF-8.")
	}
	return v.readZone()
}

func validText(form url.Values) bool {
	for name, values := range form {
		if !utf8.ValidString(name + " " + strings.Join(values, " ")) {
			return false
		}
	}
	return true
}

func (v *visit) theme() string {
	if theme := cookieValue(v.r, themeCookie); theme == "light" || theme == "dark" {
		return theme
	}
	return "auto"
}

// may reports whether the API would let the viewer call a method on a resource, or on a new one for "".
func (v *visit) may(method, name string) bool { return v.permissions.Allows(v.ctx, method, name) }

func (v *visit) seesAllOf(w *v1.Window) bool { return v.permissions.Spans(v.ctx, w.GetName()) }
