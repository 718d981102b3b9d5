package web

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/server/identity"
)

// To drydock login, these are the endpoints of OAuth for a native application (RFC 8252). The code is
// the provider's own, and only the command knows its verifier. So the provider needs no second client,
// and its secret stays here.
const (
	AuthorizePath = "/signin/authorize"
	TokenPath     = "/signin/token"
	RevokePath    = "/signin/revoke"
)

var challengePattern = regexp.MustCompile(`^[\w-]{43}$`)

// waitingCommand listens on the browser's own machine, which is the only place that a code is sent to.
type waitingCommand struct {
	Port  uint16
	State string
}

func (c *waitingCommand) tell(name, value string) page {
	query := url.Values{name: {value}, "state": {c.State}}
	return page{redirect: fmt.Sprintf("http://127.0.0.1:%d/?%s", c.Port, query.Encode())}
}

func authorizeCommand(v *visit) (page, error) {
	listener, _ := netip.ParseAddrPort(strings.TrimSuffix(strings.TrimPrefix(v.value("redirect_uri"), "http://"), "/"))
	if v.value("redirect_uri") != fmt.Sprintf("http://127.0.0.1:%d/", listener.Port()) ||
		v.value("code_challenge_method") != "S256" || !challengePattern.MatchString(v.value("code_challenge")) ||
		len(v.value("state")) > 200 {
		return page{}, status.Error(codes.InvalidArgument, "This is not the whole address that drydock login printed.")
	}
	return entrance{v}.leaveWith(pendingLogin{
		Attempt: identity.Attempt{State: rand.Text(), Challenge: v.value("code_challenge")},
		Command: &waitingCommand{Port: listener.Port(), State: v.value("state")},
	})
}

func issueToken(v *visit) (map[string]string, error) {
	token, err := entrance{v}.openLogin(v.value("code"), v.value("code_verifier"))
	if err != nil {
		return nil, err
	}
	v.config.Log.InfoContext(v.ctx, "signed in", "actor", v.caller.GetActor(), "from", v.r.RemoteAddr)
	return map[string]string{"access_token": token, "token_type": "Bearer"}, nil
}

func revokeToken(v *visit) (map[string]string, error) {
	return map[string]string{}, v.config.Logins.Close(v.ctx, v.r.PostFormValue("token"))
}

// forCommand answers in JSON, with errors as OAuth has them.
func (s *Site) forCommand(handle func(*visit) (map[string]string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.config.Provider == nil {
			http.NotFound(w, r)
			return
		}
		v := &visit{Site: s, w: w, input: input{r: r}, ctx: r.Context()}
		var answer map[string]string
		err := v.read()
		if err == nil {
			answer, err = handle(v)
		}
		w.Header().Set("Content-Type", "application/json")
		if refusal, forCallers := status.FromError(err); !forCallers {
			s.config.Log.ErrorContext(v.ctx, "request failed", "error", err)
			w.WriteHeader(http.StatusInternalServerError)
			answer = map[string]string{"error": "server_error", "error_description": "The server's log says why."}
		} else if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			answer = map[string]string{"error": "invalid_grant", "error_description": refusal.Message()}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}
}
