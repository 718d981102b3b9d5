package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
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
	clock
	w http.ResponseWriter
	r *http.Request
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
			Site: s, w: w, r: r, ctx: r.Context(), clock: clock{now: time.Now(), zone: time.UTC},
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

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

func (v *visit) value(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) theme() string {
	if theme := v.cookie(themeCookie); theme == "light" || theme == "dark" {
		return theme
	}
	return "auto"
}

// may reports whether the API would let the viewer call a method on a resource, or on a new one for "".
func (v *visit) may(method, name string) bool { return v.permissions.Allows(v.ctx, method, name) }

func (v *visit) seesAllOf(w *v1.Window) bool { return v.permissions.Spans(v.ctx, w.GetName()) }

// link is the address of a page in the viewer's zone. Its parameters come as pairs of name and value.
func (v *visit) link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Add(pair[0], pair[1])
	}
	return v.linkWith(path, query)
}

func (v *visit) linkWith(path string, query url.Values) string {
	query.Set("tz", v.zone.String())
	return (&url.URL{Path: path, RawQuery: strings.ReplaceAll(query.Encode(), "%2F", "/")}).String()
}

// linkTo is the address of the page that shows a resource, or "" if it has none.
func (v *visit) linkTo(name string) string {
	collection, rest, _ := strings.Cut(name, "/")
	id, _, _ := strings.Cut(rest, "/")
	page := map[string]string{
		"windows": "/windows/", "clusters": "/clusters/", "exclusions": "/freezes/", "schedules": "/schedules/",
	}[collection]
	if page == "" || id == "" {
		return ""
	}
	return v.link(page + id)
}

// next is where to go after a form: a page of this site, whatever the parameter says.
func (v *visit) next(fallback string) string { return cmp.Or(localPath(v.value("next")), fallback) }

func localPath(address string) string {
	// Browsers read a backslash as a slash, and drop tabs and line breaks, which Parse refuses.
	_, err := url.Parse(address)
	rooted := strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//")
	if err != nil || !rooted || strings.Contains(address, `\`) {
		return ""
	}
	return address
}
