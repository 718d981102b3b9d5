package web

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/server/identity"
)

const (
	callbackPath = "/signin/callback"
	loginCookie  = "drydock-login"
	loginTimeout = 10 * time.Minute
)

var errNotConfirmed = status.Error(codes.Unauthenticated,
	"The identity provider did not confirm the sign-in. The server's log says why.")

// pendingLogin waits in the browser's cookie, so that it may come back to any replica.
type pendingLogin struct {
	identity.Attempt
	// Verifier and Next are for a browser that signs itself in, and Command for one that drydock login has opened.
	Verifier, Next string
	Command        *waitingCommand
}

func leaveForProvider(v *visit) (page, error) {
	verifier := oauth2.GenerateVerifier()
	return entrance{v}.leaveWith(pendingLogin{
		Attempt:  identity.Attempt{State: rand.Text(), Challenge: oauth2.S256ChallengeFromVerifier(verifier)},
		Verifier: verifier, Next: v.next("/"),
	})
}

func (e entrance) leaveWith(login pendingLogin) (page, error) {
	if e.config.Provider == nil {
		return page{}, errNoSuchPage
	}
	address, err := e.config.Provider.AttemptURL(e.ctx, login.Attempt, e.callbackURL())
	if errors.Is(err, identity.ErrScopesRefused) {
		return e.failLogin(login, status.Errorf(codes.Unauthenticated, "The identity provider refused: "+
			"invalid_scope %s. An admin can choose others with --oidc-scopes.", e.value("error_description")))
	}
	if err != nil {
		e.config.Log.WarnContext(e.ctx, "an OIDC sign-in did not start", "error", err)
		return e.failLogin(login,
			status.Error(codes.Unavailable, "The identity provider cannot be reached. Try again, or use a token."))
	}
	data, err := json.Marshal(login)
	e.secretCookie(e.r, loginCookie).set(e.w, base64.RawURLEncoding.EncodeToString(data), loginTimeout)
	return page{redirect: address}, err
}

func returnFromProvider(v *visit) (page, error) {
	e := entrance{v}
	if v.config.Provider == nil {
		return page{}, errNoSuchPage
	}
	var login pendingLogin
	data, _ := base64.RawURLEncoding.DecodeString(v.secretCookie(v.r, loginCookie).value())
	if json.Unmarshal(data, &login) != nil || login.State == "" ||
		subtle.ConstantTimeCompare([]byte(login.State), []byte(v.value("state"))) != 1 {
		return e.refuseSignIn("/",
			status.Error(codes.Unauthenticated, "That sign-in began in another browser, or too long ago. Start again."))
	}
	login.Next = cmp.Or(localPath(login.Next), "/")
	refusal := v.value("error")
	if refusal == "invalid_scope" {
		login.Refusals++
		return e.leaveWith(login)
	}
	v.secretCookie(v.r, loginCookie).set(v.w, "", -time.Second)
	if refusal != "" {
		return e.failLogin(login, status.Errorf(codes.Unauthenticated,
			"The identity provider refused: %s %s", refusal, v.value("error_description")))
	}
	if login.Command != nil {
		return login.Command.tell("code", v.value("code")), nil
	}
	token, err := e.openLogin(v.value("code"), login.Verifier)
	if err != nil {
		return e.failLogin(login, err)
	}
	return e.signIn(token, login.Next)
}

func (e entrance) failLogin(login pendingLogin, cause error) (page, error) {
	if login.Command != nil {
		return login.Command.tell("error", messageOf(cause)), nil
	}
	return e.refuseSignIn(login.Next, cause)
}

// openLogin keeps no login of someone who has no role.
func (e entrance) openLogin(code, verifier string) (token string, err error) {
	if token, err = e.config.Logins.Open(e.ctx, e.callbackURL(), code, verifier); err != nil {
		e.config.Log.WarnContext(e.ctx, "an OIDC sign-in failed", "error", err)
		return "", errNotConfirmed
	}
	if err := e.present("Bearer " + token); err != nil {
		return "", cmp.Or(e.config.Logins.Close(e.ctx, token), err)
	}
	return token, nil
}

// callbackURL is on the host that has the cookie. The provider refuses one that is not registered with it.
func (e entrance) callbackURL() string {
	if e.secure(e.r) {
		return "https://" + e.r.Host + callbackPath
	}
	return "http://" + e.r.Host + callbackPath
}
