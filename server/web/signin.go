package web

import (
	"cmp"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/server/identity"
)

const (
	callbackPath = "/signin/callback"
	loginCookie  = "drydock-login"
	loginTimeout = 10 * time.Minute
)

func signInPage(v *visit) (page, error) {
	return v.offerSignIn(v.next("/"), v.identify()), nil
}

// offerSignIn says why the viewer's token no longer works, if that is what identify found.
func (v *visit) offerSignIn(next string, cause error) page {
	v.caller = nil
	if status.Code(cause) != codes.Unauthenticated || errors.Is(cause, errSignedOut) {
		cause = nil
	}
	return page{title: "Sign in", body: signInView(v, next, cause)}
}

func signInWithToken(v *visit) (page, error) {
	if v.value("token") == "" {
		return v.refuseSignIn(v.next("/"), status.Error(codes.Unauthenticated, "Enter a token."))
	}
	return v.signIn(v.value("token"), v.next("/"))
}

func (v *visit) signIn(token, next string) (page, error) {
	if err := v.openSession(token); err != nil {
		return v.refuseSignIn(next, err)
	}
	return page{redirect: next}, nil
}

func (v *visit) refuseSignIn(next string, cause error) (page, error) {
	v.caller = nil
	if _, forViewers := status.FromError(cause); !forViewers {
		return page{}, cause
	}
	return page{title: "Sign in", refusal: cause, body: signInView(v, next, cause)}, nil
}

func signOut(v *visit) (page, error) {
	if err := v.closeSession(); err != nil {
		return page{}, err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return page{redirect: "/"}, nil
}

// pendingLogin waits in the browser's cookie, so that it may come back to any replica.
type pendingLogin struct {
	identity.Login
	Next string
}

func leaveForProvider(v *visit) (page, error) {
	if v.config.Provider == nil {
		return page{}, errNoSuchPage
	}
	login := pendingLogin{Login: identity.NewLogin(), Next: v.next("/")}
	address, err := v.config.Provider.LoginURL(v.ctx, login.Login, v.callbackURL())
	if err != nil {
		v.config.Log.WarnContext(v.ctx, "an OIDC sign-in did not start", "error", err)
		return v.refuseSignIn(login.Next,
			status.Error(codes.Unavailable, "The identity provider cannot be reached. Try again, or use a token."))
	}
	data, err := json.Marshal(login)
	v.setCookie(loginCookie, base64.RawURLEncoding.EncodeToString(data), loginTimeout)
	return page{redirect: address}, err
}

func returnFromProvider(v *visit) (page, error) {
	if v.config.Provider == nil {
		return page{}, errNoSuchPage
	}
	var login pendingLogin
	data, _ := base64.RawURLEncoding.DecodeString(v.cookie(v.cookieName(loginCookie)))
	if json.Unmarshal(data, &login) != nil || login.State == "" ||
		subtle.ConstantTimeCompare([]byte(login.State), []byte(v.value("state"))) != 1 {
		return v.refuseSignIn("/",
			status.Error(codes.Unauthenticated, "That sign-in began in another browser, or too long ago. Start again."))
	}
	v.setCookie(loginCookie, "", -time.Second)
	next := cmp.Or(localPath(login.Next), "/")
	if refusal := v.value("error"); refusal != "" {
		return v.refuseSignIn(next, status.Errorf(codes.Unauthenticated,
			"The identity provider refused: %s %s", refusal, v.value("error_description")))
	}
	token, err := v.config.Provider.Redeem(v.ctx, login.Login, v.callbackURL(), v.value("code"))
	if err != nil {
		v.config.Log.WarnContext(v.ctx, "an OIDC sign-in failed", "error", err)
		return v.refuseSignIn(next, status.Error(codes.Unauthenticated,
			"The identity provider did not confirm the sign-in. The server's log says why."))
	}
	return v.signIn(token, next)
}

// callbackURL is on the host that has the cookie. The provider refuses one that is not registered with it.
func (v *visit) callbackURL() string {
	if v.secure() {
		return "https://" + v.r.Host + callbackPath
	}
	return "http://" + v.r.Host + callbackPath
}
