package web

import (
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
	if cookie := v.SessionSecret(v.r); cookie != "" {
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

// SessionSecret returns the value of a request's session cookie, if it has one.
func (s *Site) SessionSecret(r *http.Request) string {
	return s.secretCookie(r, sessionCookie).value()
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
