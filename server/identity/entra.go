package identity

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
)

const tooManyGroups = "the user is in more groups than the issuer puts in a token; in Microsoft Entra, send only " +
	"the groups assigned to the application, or grant it User.Read and GroupMember.Read.All"

// overflows reports whether the issuer has only pointed at a claim, as Entra does for someone in over 200 groups.
func (c claims) overflows(claim string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return elsewhere[claim] != nil || claim == "groups" && c["hasgroups"] == true
}

// groupsFromGraph returns the groups as a claim, which is nil unless the client may read them. Entra's
// UserInfo is part of Microsoft Graph, so the access token goes to no host that has not seen it.
func groupsFromGraph(ctx context.Context, userInfoURL string, access *oauth2.Token) (any, error) {
	graph, isGraph := strings.CutSuffix(userInfoURL, "/oidc/userinfo")
	if !isGraph {
		return nil, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, graph+"/v1.0/me/getMemberGroups",
		strings.NewReader(`{"securityEnabledOnly": false}`))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	access.SetAuthHeader(request)
	answer, err := httpClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("read the user's groups: %w", err)
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 == 4 && answer.StatusCode != http.StatusTooManyRequests {
		return nil, nil
	}
	var groups struct {
		Value any `json:"value"`
	}
	err = json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&groups)
	if err != nil || answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("read the user's groups: Microsoft Graph answered %s, with no list", answer.Status)
	}
	return groups.Value, nil
}
