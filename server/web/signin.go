package web

import (
	"cmp"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// entrance is a visit that signs its viewer in or out.
type entrance struct{ *visit }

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
	e := entrance{v}
	if v.value("token") == "" {
		return e.refuseSignIn(v.next("/"), status.Error(codes.Unauthenticated, "Enter a token."))
	}
	return e.signIn(v.value("token"), v.next("/"))
}

func (e entrance) signIn(token, next string) (page, error) {
	if err := e.openSession(token); err != nil {
		return e.refuseSignIn(next, err)
	}
	return page{redirect: next}, nil
}

func (e entrance) refuseSignIn(next string, cause error) (page, error) {
	e.caller = nil
	if _, forViewers := status.FromError(cause); !forViewers {
		return page{}, cause
	}
	return page{title: "Sign in", refusal: cause, body: signInView(e.visit, next, cause)}, nil
}

func (e entrance) openSession(token string) error {
	if err := e.present("Bearer " + token); err != nil {
		return err
	}
	if err := e.closeSession(token); err != nil {
		return err
	}
	// The session outlasts a token that expires, so that the sign-in page can say what happened.
	secret, err := e.config.Sessions.Open(e.ctx, token, e.now.Add(longestSession))
	if err != nil {
		return err
	}
	e.secretCookie(e.r, sessionCookie).set(e.w, secret, longestSession)
	e.config.Log.InfoContext(e.ctx, "signed in", "actor", e.caller.GetActor(), "from", e.r.RemoteAddr)
	return nil
}

// closeSession also ends the session's login, unless that is the one to go on with.
func (e entrance) closeSession(nextToken string) error {
	secret := e.SessionSecret(e.r)
	if secret == "" {
		return nil
	}
	token, err := e.config.Sessions.Credential(e.ctx, secret)
	if err == nil && e.config.Logins != nil && token != nextToken {
		err = e.config.Logins.Close(e.ctx, token)
	}
	return cmp.Or(err, e.config.Sessions.Close(e.ctx, secret))
}

func signOut(v *visit) (page, error) {
	if err := (entrance{v}).closeSession(""); err != nil {
		return page{}, err
	}
	v.secretCookie(v.r, sessionCookie).set(v.w, "", -time.Second)
	return page{redirect: "/"}, nil
}
