package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// unstatedLife is how long UserInfo is believed when the issuer has named no expiry at all.
const unstatedLife = 5 * time.Minute

// Attempt is one sign-in by authorization code.
type Attempt struct {
	// State ties the return to the browser that left.
	State string
	// Challenge is the hash of a verifier, without which the code is of no use (PKCE). It is also the
	// nonce, so that the same holds with an issuer that ignores PKCE.
	Challenge string
	// Refusals counts the times that the issuer has answered invalid_scope.
	Refusals int
}

// grant is what the issuer has given for one sign-in. It is stored, encrypted.
type grant struct {
	Issuer       string `json:"issuer"`
	ClientID     string `json:"clientId"`
	Subject      string `json:"subject"`
	User         User   `json:"user"`
	RefreshToken string `json:"refreshToken,omitzero"`
}

// AttemptURL is where to send the browser.
func (p *Provider) AttemptURL(ctx context.Context, attempt Attempt, callback string) (string, error) {
	issuer, err := p.Discover(ctx)
	if err != nil {
		return "", err
	}
	client := p.client(issuer, callback)
	if client.Scopes, err = p.scopes(issuer, attempt.Refusals); err != nil {
		return "", err
	}
	return client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Challenge),
		oauth2.SetAuthURLParam("code_challenge", attempt.Challenge),
		oauth2.SetAuthURLParam("code_challenge_method", "S256")), nil
}

// redeem trades in the code that the browser brought back.
func (p *Provider) redeem(ctx context.Context, callback, code, verifier string) (*grant, error) {
	issuer, err := p.Discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, httpClient)
	answer, err := p.client(issuer, callback).Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, fmt.Errorf("redeem the code: %w", err)
	}
	token, said, err := p.verify(ctx, idTokenOf(answer))
	if err != nil {
		return nil, fmt.Errorf("verify the ID token: %w", err)
	}
	if token.Nonce != oauth2.S256ChallengeFromVerifier(verifier) {
		return nil, errors.New("the ID token's nonce is not that of this sign-in")
	}
	if err := p.complete(ctx, issuer, said, answer); err != nil {
		return nil, err
	}
	user, err := p.userOf(said, token.Expiry)
	if err != nil {
		return nil, fmt.Errorf("read the ID token: %w", err)
	}
	return &grant{
		Issuer: p.Issuer, ClientID: p.ClientID, Subject: token.Subject, User: user, RefreshToken: answer.RefreshToken,
	}, nil
}

// refresh asks who the user is now. Only [ErrEnded] is final. After any other error the grant must be
// stored too, since the issuer may have replaced its refresh token.
func (p *Provider) refresh(ctx context.Context, g *grant) error {
	issuer, err := p.Discover(ctx)
	if err != nil {
		return err
	}
	ctx = oidc.ClientContext(ctx, httpClient)
	answer, err := p.exchangeRefreshToken(ctx, issuer, g.RefreshToken)
	if err != nil {
		return err
	}
	g.RefreshToken = answer.RefreshToken
	said, expiry := claims{"sub": g.Subject}, cmp.Or(answer.Expiry, time.Now().Add(unstatedLife))
	// An issuer need not send a new ID token.
	if text := idTokenOf(answer); text != "" {
		var token *oidc.IDToken
		if token, said, err = p.verify(ctx, text); err != nil {
			return fmt.Errorf("verify the ID token: %w", err)
		}
		if expiry = token.Expiry; token.Subject != g.Subject {
			return fmt.Errorf("%w: the new ID token is about another user", ErrEnded)
		}
	}
	if err := p.complete(ctx, issuer, said, answer); err != nil {
		return err
	}
	if g.User, err = p.userOf(said, expiry); err != nil {
		return fmt.Errorf("%w: read the ID token: %w", ErrEnded, err)
	}
	return nil
}

// exchangeRefreshToken tries the two ways of sending a client's secret itself. The library would try
// the second after any error, and that answer would hide the first.
func (p *Provider) exchangeRefreshToken(ctx context.Context, issuer *oidc.Provider, old string) (*oauth2.Token, error) {
	client := p.client(issuer, "")
	client.Endpoint.AuthStyle = cmp.Or(client.Endpoint.AuthStyle, oauth2.AuthStyleInHeader)
	for {
		answer, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: old}).Token()
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		if !answered {
			return answer, err
		}
		// The rest of the answer could repeat the token.
		err = fmt.Errorf("the issuer answered %s %q", refusal.Response.Status, refusal.ErrorCode)
		switch code := refusal.ErrorCode; {
		// Dex says invalid_request of a refresh token that is spent.
		case code == "invalid_grant", code == "interaction_required", code == "access_denied",
			code == "invalid_request" && refusal.Response.StatusCode == http.StatusBadRequest:
			return nil, fmt.Errorf("%w: %w", ErrEnded, err)
		case refusal.Response.StatusCode/100 != 4 || client.Endpoint.AuthStyle == oauth2.AuthStyleInParams:
			return nil, err
		}
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
}

func (p *Provider) client(issuer *oidc.Provider, callback string) *oauth2.Config {
	client := &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: issuer.Endpoint(), RedirectURL: callback,
	}
	if p.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return client
}

func idTokenOf(answer *oauth2.Token) string {
	token, _ := answer.Extra("id_token").(string)
	return token
}
