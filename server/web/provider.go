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
	return v.leaveWith(pendingLogin{
		Attempt:  identity.Attempt{State: rand.Text(), Challenge: oauth2.S256ChallengeFromVerifier(verifier)},
		Verifier: verifier, Next: v.next("/"),
	})
}

func (v *visit) leaveWith(login pendingLogin) (page, error) {
	if v.config.Provider == nil {
		return page{}, errNoSuchPage
	}
	address, err := v.config.Provider.AttemptURL(v.ctx, login.Attempt, v.callbackURL())
	if errors.Is(err, identity.ErrScopesRefused) {
		return v.failLogin(login, status.Errorf(codes.Unauthenticated, "The identity provider refused: "+
			"invalid_scope %s. An admin can choose others with --oidc-scopes.", v.value("error_description")))
	}
	if err != nil {
		v.config.Log.WarnContext(v.ctx, "an OIDC sign-in did not start", "error", err)
		return v.failLogin(login,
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
	login.Next = cmp.Or(localPath(login.Next), "/")
	refusal := v.value("error")
	if refusal == "invalid_scope" {
		login.Refusals++
		return v.leaveWith(login)
	}
	v.setCookie(loginCookie, "", -time.Second)
	if refusal != "" {
		return v.failLogin(login, status.Errorf(codes.Unauthenticated,
			"The identity provider refused: %s %s", refusal, v.value("error_description")))
	}
	if login.Command != nil {
		return login.Command.tell("code", v.value("code")), nil
	}
	token, err := v.openLogin(v.value("code"), login.Verifier)
	if err != nil {
		return v.failLogin(login, err)
	}
	return v.signIn(token, login.Next)
}

func (v *visit) failLogin(login pendingLogin, cause error) (page, error) {
	if login.Command != nil {
		return login.Command.tell("error", messageOf(cause)), nil
	}
	return v.refuseSignIn(login.Next, cause)
}

// openLogin keeps no login of someone who has no role.
func (v *visit) openLogin(code, verifier string) (token string, err error) {
	if token, err = v.config.Logins.Open(v.ctx, v.callbackURL(), code, verifier); err != nil {
		v.config.Log.WarnContext(v.ctx, "an OIDC sign-in failed", "error", err)
		return "", errNotConfirmed
	}
	if err := v.present("Bearer " + token); err != nil {
		return "", cmp.Or(v.config.Logins.Close(v.ctx, token), err)
	}
	return token, nil
}

// callbackURL is on the host that has the cookie. The provider refuses one that is not registered with it.
func (v *visit) callbackURL() string {
	if v.secure() {
		return "https://" + v.r.Host + callbackPath
	}
	return "http://" + v.r.Host + callbackPath
}
