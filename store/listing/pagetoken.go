package listing

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/vault"
)

const pageSignatureSize = 12

// position is the sort key of a page's last row.
type position struct {
	Time   time.Time `json:"t,omitzero"`
	Name   string    `json:"s,omitzero"`
	Number int64     `json:"n,omitzero"`
}

func positionOf(id any) position {
	name, _ := id.(string)
	number, _ := id.(int64)
	return position{Name: name, Number: number}
}

func (p position) id() any {
	if p.Name != "" {
		return p.Name
	}
	return p.Number
}

// pageToken signs a position together with its list, so that it cannot be used with another.
func pageToken(keys *vault.Vault, p position, list string) (string, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return "", fmt.Errorf("encode a page token: %w", err)
	}
	return base64.RawURLEncoding.EncodeToString(append(signPage(keys, data, list), data...)), nil
}

func readPageToken(keys *vault.Vault, token, list string) (p position, err error) {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(raw) < pageSignatureSize ||
		!hmac.Equal(raw[:pageSignatureSize], signPage(keys, raw[pageSignatureSize:], list)) {
		return p, maintenance.InvalidField("pageToken", token, "did not come from this list with this filter and order",
			"the nextPageToken of the page before")
	}
	return p, json.Unmarshal(raw[pageSignatureSize:], &p)
}

func signPage(keys *vault.Vault, data []byte, list string) []byte {
	mac := hmac.New(sha256.New, keys.SigningKey("page token"))
	mac.Write([]byte(list))
	mac.Write(data)
	return mac.Sum(nil)[:pageSignatureSize]
}
