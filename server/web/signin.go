package web

import (
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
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
	if err := v.closeSession(""); err != nil {
		return page{}, err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return page{redirect: "/"}, nil
}
