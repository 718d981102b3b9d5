package web

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/apierror"
)

const (
	sessionCookie  = "drydock-session"
	longestSession = 30 * 24 * time.Hour
	formTokenField = "csrf"
)

var errSignedOut = status.Error(codes.Unauthenticated, "Sign in to go on.")

// identify finds the viewer's token, in their session or in a header, and asks the API whose it is.
// That happens on every request, so a session ends with its token.
func (v *visit) identify() (err error) {
	authorization := v.r.Header.Get("Authorization")
	v.secret = authorization
	if cookie := v.cookie(v.cookieName(sessionCookie)); cookie != "" {
		token, err := v.config.Sessions.Credential(v.ctx, cookie)
		if err != nil {
			return err
		}
		if token != "" {
			authorization, v.secret, v.session = "Bearer "+token, cookie, true
		}
	}
	if authorization == "" {
		return errSignedOut
	}
	err = v.present(authorization)
	// Someone who has left their last group needs the sign-in page, like someone whose token has expired.
	if v.session && apierror.InfoOf(err).GetReason() == "NO_ROLE" {
		return status.Error(codes.Unauthenticated, messageOf(err))
	}
	return err
}

func (v *visit) present(authorization string) (err error) {
	// gRPC would refuse to carry anything else, as an internal error.
	if strings.ContainsFunc(authorization, func(r rune) bool { return r < ' ' || r > '~' }) {
		return status.Error(codes.Unauthenticated, "the token has a character that no token has; copy it again")
	}
	v.ctx = metadata.NewOutgoingContext(v.r.Context(), metadata.Pairs("authorization", authorization))
	if v.permissions, err = v.config.Permissions(v.ctx, authorization); err == nil {
		v.caller, err = v.api.tokens.WhoAmI(v.ctx, &v1.WhoAmIRequest{})
	}
	return err
}

func (v *visit) openSession(token string) error {
	if err := v.present("Bearer " + token); err != nil {
		return err
	}
	if err := v.closeSession(token); err != nil {
		return err
	}
	// The session outlasts a token that expires, so that the sign-in page can say what happened.
	secret, err := v.config.Sessions.Open(v.ctx, token, v.now.Add(longestSession))
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, secret, longestSession)
	v.config.Log.InfoContext(v.ctx, "signed in", "actor", v.caller.GetActor(), "from", v.r.RemoteAddr)
	return nil
}

// closeSession also ends the session's login, unless that is the one to go on with.
func (v *visit) closeSession(nextToken string) error {
	secret := v.cookie(v.cookieName(sessionCookie))
	if secret == "" {
		return nil
	}
	token, err := v.config.Sessions.Credential(v.ctx, secret)
	if err == nil && v.config.Logins != nil && token != nextToken {
		err = v.config.Logins.Close(v.ctx, token)
	}
	return cmp.Or(err, v.config.Sessions.Close(v.ctx, secret))
}

// SessionSecret returns the value of a request's session cookie, if it has one.
func (s *Site) SessionSecret(r *http.Request) string {
	v := &visit{Site: s, r: r}
	return v.cookie(v.cookieName(sessionCookie))
}

// secure reports whether the browser speaks https. A caller who lies in the header only spoils their own cookie.
func (v *visit) secure() bool {
	return v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("X-Forwarded-Proto"), "https") ||
		strings.HasPrefix(v.config.ExternalURL+"/", "https://"+v.r.Host+"/")
}

// cookieName adds the prefix that keeps other hosts of the domain from setting the cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

// setCookie deletes the cookie if its life is negative. Lax lets a link in a ticket open signed in.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Browsers would drop a Secure cookie that came over plain HTTP.
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

// formToken proves that a form came from a page of this session. It differs on every page, so that
// the size of a compressed page tells nothing about it.
func formToken(secret string) string { return signForm(secret, rand.Text()) }

func validFormToken(secret, token string) bool {
	salt, _, _ := strings.Cut(token, ".")
	return hmac.Equal([]byte(token), []byte(signForm(secret, salt)))
}

func signForm(secret, salt string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(salt))
	return salt + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
