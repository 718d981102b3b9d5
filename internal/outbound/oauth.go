package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// accessTokens keeps each OAuth client's token, in memory only, until it expires or is refused.
type accessTokens struct {
	mu       sync.Mutex
	byClient map[maintenance.OAuthClient]*oauth2.Token
}

func (t *accessTokens) get(client maintenance.OAuthClient) *oauth2.Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byClient[client]
}

func (t *accessTokens) put(client maintenance.OAuthClient, token *oauth2.Token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.byClient, func(_ maintenance.OAuthClient, kept *oauth2.Token) bool { return !kept.Valid() })
	t.byClient[client] = token
}

// doWithToken repeats a request whose kept token is refused, since a token can be revoked before it expires.
func (c *Client) doWithToken(ctx context.Context, request Request) (*Response, error) {
	send := func(token *oauth2.Token) (*Response, error) {
		request := request
		request.Headers = maps.Collect(maps.All(request.Headers))
		request.Headers["Authorization"] = "Bearer " + token.AccessToken
		return c.do(ctx, request)
	}
	client := *request.OAuth
	if kept := c.tokens.get(client); kept.Valid() {
		if answer, err := send(kept); err != nil || answer.Status != http.StatusUnauthorized {
			return answer, err
		}
	}
	token, err := c.fetchToken(ctx, client)
	c.tokens.put(client, token)
	if err != nil {
		return nil, err
	}
	return send(token)
}

func (c *Client) fetchToken(ctx context.Context, client maintenance.OAuthClient) (*oauth2.Token, error) {
	address, err := url.Parse(client.TokenURL)
	if err != nil {
		return nil, &Error{Permanent: true, message: "the token URL is not valid", cause: err}
	}
	config := clientcredentials.Config{
		ClientID: client.ID, ClientSecret: client.Secret, TokenURL: client.TokenURL,
		Scopes: strings.Fields(client.Scope), AuthStyle: oauth2.AuthStyleInParams,
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := Response{Host: address.Host, Status: refusal.Response.StatusCode}
		return nil, &Error{message: maintenance.WithDetail("no OAuth token, since "+answer.Summary(),
			answer.Quote(refusal.ErrorCode, 80, client.Secret)) + "; check the client's ID and secret, and its grant"}
	}
	if is[*url.Error](err) {
		return nil, describe(address.Host, err)
	}
	if err != nil {
		return nil, &Error{message: fmt.Sprintf("%s answered with no OAuth token", address.Host)}
	}
	return token, nil
}

// MergeOAuth checks the client that was sent. Without a secret it keeps the one that the same client had.
func MergeOAuth(
	field string, sent maintenance.OAuthClient, kept *maintenance.OAuthClient, headers map[string]string,
) (*maintenance.OAuthClient, error) {
	for _, text := range []*string{&sent.ID, &sent.Secret, &sent.TokenURL, &sent.Scope} {
		if *text = strings.TrimSpace(*text); len(*text) > longestHeader {
			return nil, maintenance.WrongField(field, fmt.Sprintf("has a value longer than %d bytes", longestHeader))
		}
	}
	if kept != nil && kept.ID == sent.ID {
		sent.Secret = cmp.Or(sent.Secret, kept.Secret)
	}
	for name := range headers {
		if strings.EqualFold(name, "Authorization") {
			return nil, maintenance.WrongField(field, "takes the place of the header Authorization; remove that")
		}
	}
	switch {
	case sent.ID == "":
		return nil, maintenance.InvalidField(field+".clientId", "", "is required", "drydock")
	case sent.Secret == "":
		return nil, maintenance.WrongField(field+".clientSecret", "is required; reads leave it out, so give it again")
	case sent.TokenURL != "":
		return &sent, CheckPublicURL(field+".tokenUrl", sent.TokenURL)
	default:
		return &sent, nil
	}
}
