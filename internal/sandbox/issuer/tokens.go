package issuer

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// RefreshTokens lists those that work.
func (i *Issuer) RefreshTokens() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Collect(maps.Keys(i.refreshTokens))
}

// Revoke ends every grant, as disabling the user would.
func (i *Issuer) Revoke() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.refreshTokens)
}

func (i *Issuer) issue(w http.ResponseWriter, r *http.Request) {
	_, secret, _ := r.BasicAuth()
	if i.habits.SecretInForm {
		secret = r.FormValue("client_secret")
	}
	switch {
	case secret != i.secret:
		answer(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
	case r.FormValue("grant_type") == "refresh_token":
		i.refresh(w, r.FormValue("refresh_token"))
	default:
		i.redeem(w, r)
	}
}

func (i *Issuer) redeem(w http.ResponseWriter, r *http.Request) {
	asked := i.asked[r.FormValue("code")]
	delete(i.asked, r.FormValue("code"))
	challenge := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	offline := slices.Contains(strings.Fields(asked.Get("scope")), oidc.ScopeOfflineAccess)
	switch {
	case r.FormValue("redirect_uri") != asked.Get("redirect_uri"),
		base64.RawURLEncoding.EncodeToString(challenge[:]) != asked.Get("code_challenge"):
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
	case offline && i.habits.Keycloak:
		answer(w, http.StatusBadRequest, map[string]any{"error": "not_allowed"})
	default:
		tokens := i.tokens(offline || i.habits.Keycloak)
		tokens["id_token"] = i.idToken(asked.Get("nonce"))
		answer(w, http.StatusOK, tokens)
	}
}

// refresh takes a token once. A second use is taken for theft, and ends every grant.
func (i *Issuer) refresh(w http.ResponseWriter, token string) {
	if !i.refreshTokens[token] {
		clear(i.refreshTokens)
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant", "error_description": token})
		return
	}
	delete(i.refreshTokens, token)
	tokens := i.tokens(true)
	if !i.habits.BareRefresh {
		tokens["id_token"] = i.idToken("")
	}
	answer(w, http.StatusOK, tokens)
}

func (i *Issuer) tokens(refreshable bool) map[string]any {
	access, refresh := rand.Text(), rand.Text()
	i.accessTokens[access] = true
	tokens := map[string]any{"access_token": access, "token_type": "Bearer", "expires_in": 3600}
	if refreshable {
		tokens["refresh_token"], i.refreshTokens[refresh] = refresh, true
	}
	return tokens
}

func (i *Issuer) idToken(nonce string) string {
	claims := map[string]any{"iss": i.URL, "aud": ClientID, "nonce": nonce, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, i.user())
	if i.habits.Thin {
		delete(claims, "groups")
		delete(claims, "email")
		delete(claims, "email_verified")
	}
	if i.habits.Overage {
		claims["_claim_names"] = map[string]string{"groups": "src1"}
		claims["_claim_sources"] = map[string]any{"src1": map[string]string{"endpoint": i.URL + "/retired"}}
	}
	payload, _ := json.Marshal(claims)
	return oidctest.SignIDToken(i.key, "k", oidc.ES256, string(payload))
}

func (i *Issuer) user() map[string]any {
	claims := map[string]any{"sub": "user"}
	if maps.Copy(claims, i.claims); i.habits.Overage {
		delete(claims, "groups")
	}
	return claims
}

func (i *Issuer) bearsAccessToken(r *http.Request) bool {
	return i.accessTokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

func (i *Issuer) userInfo(w http.ResponseWriter, r *http.Request) {
	if !i.bearsAccessToken(r) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	answer(w, http.StatusOK, i.user())
}

func (i *Issuer) memberGroups(w http.ResponseWriter, r *http.Request) {
	if !i.bearsAccessToken(r) || !i.habits.GraphConsent {
		answer(w, http.StatusForbidden,
			map[string]any{"error": map[string]string{"code": "Authorization_RequestDenied"}})
		return
	}
	answer(w, http.StatusOK, map[string]any{"value": i.claims["groups"]})
}
