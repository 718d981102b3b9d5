package web

import (
	"net/http"
	"strings"
	"time"
)

// secure reports whether the browser speaks https. A caller who lies in the header only spoils their own cookie.
func (s *Site) secure(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") ||
		strings.HasPrefix(s.config.ExternalURL+"/", "https://"+r.Host+"/")
}

func cookieValue(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// secretCookie is one that only this site may set or read.
type secretCookie struct {
	r      *http.Request
	name   string
	secure bool
}

// secretCookie adds the prefix that keeps other hosts of the domain from setting the cookie.
func (s *Site) secretCookie(r *http.Request, name string) secretCookie {
	if s.secure(r) {
		return secretCookie{r, "__Host-" + name, true}
	}
	return secretCookie{r, name, false}
}

func (c secretCookie) value() string { return cookieValue(c.r, c.name) }

// set deletes the cookie if its life is negative. Lax lets a link in a ticket open signed in.
func (c secretCookie) set(w http.ResponseWriter, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Browsers would drop a Secure cookie that came over plain HTTP.
		Name: c.name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.secure, SameSite: http.SameSiteLaxMode,
	})
}
