package api

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func oauthToProto(client *maintenance.OAuthClient) *v1.OAuthClient {
	if client == nil {
		return nil
	}
	return &v1.OAuthClient{ClientId: client.ID, TokenUrl: client.TokenURL, Scope: client.Scope}
}

// addOAuth gives secrets the client of a ticket system, if it has one.
func addOAuth(
	secrets *maintenance.WebhookSecrets, system maintenance.Destination, sent *v1.OAuthClient,
	kept *maintenance.OAuthClient,
) (err error) {
	if sent == nil {
		return nil
	}
	field := string(system) + ".oauth"
	secrets.OAuth, err = outbound.MergeOAuth(field, maintenance.OAuthClient{
		ID: sent.GetClientId(), Secret: sent.GetClientSecret(), TokenURL: sent.GetTokenUrl(), Scope: sent.GetScope(),
	}, kept, secrets.Headers)
	if err == nil && secrets.OAuth.TokenURL == "" && system != maintenance.ToServiceNow {
		return maintenance.InvalidField(field+".tokenUrl", "", "is required", "https://auth.atlassian.com/oauth/token")
	}
	return err
}
