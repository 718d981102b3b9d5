package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Login is the secrets of one sign-in by authorization code, which must be kept until the browser returns.
type Login struct {
	// State ties the return to the browser that left, Nonce the token to this sign-in, and Verifier
	// the code to whoever asked for it (PKCE).
	State, Nonce, Verifier string
}

// NewLogin draws the secrets.
func NewLogin() Login {
	return Login{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
}

// LoginURL is where to send the browser.
func (p *Provider) LoginURL(ctx context.Context, login Login, callback string) (string, error) {
	client, err := p.client(ctx, callback)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(login.State, oidc.Nonce(login.Nonce), oauth2.S256ChallengeOption(login.Verifier)), nil
}

// Redeem trades the code that the browser brought back for a verified ID token.
func (p *Provider) Redeem(ctx context.Context, login Login, callback, code string) (string, error) {
	client, err := p.client(ctx, callback)
	if err != nil {
		return "", err
	}
	answer, err := client.Exchange(oidc.ClientContext(ctx, &http.Client{Timeout: requestTimeout}), code,
		oauth2.VerifierOption(login.Verifier))
	if err != nil {
		return "", fmt.Errorf("redeem the code: %w", err)
	}
	token, _ := answer.Extra("id_token").(string)
	user, err := p.Verify(ctx, token)
	if err != nil {
		return "", fmt.Errorf("verify the ID token: %w", err)
	}
	if login.Nonce == "" || user.Nonce != login.Nonce {
		return "", errors.New("the ID token's nonce is not that of this sign-in")
	}
	return token, nil
}

func (p *Provider) client(ctx context.Context, callback string) (*oauth2.Config, error) {
	provider, err := p.Discover(ctx)
	if err != nil {
		return nil, err
	}
	client := &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: callback,
		Scopes: []string{oidc.ScopeOpenID},
	}
	if p.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	var described struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := provider.Claims(&described); err != nil {
		return nil, fmt.Errorf("read the issuer's description: %w", err)
	}
	// Some issuers send groups only for that scope, and others refuse a scope that they do not know.
	for _, scope := range []string{"profile", "email", "groups"} {
		if slices.Contains(described.Scopes, scope) || described.Scopes == nil && scope != "groups" {
			client.Scopes = append(client.Scopes, scope)
		}
	}
	return client, nil
}
