package outbound

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secretPrefix = "whsec_"
	shortestKey  = 16
	longestKey   = 256
)

// NewSecret returns a random signing secret.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// CheckSecret refuses a signing secret that receivers' libraries cannot read, or that is too short
// to protect anything. The error does not repeat the secret.
func CheckSecret(secret string) error {
	text, prefixed := strings.CutPrefix(secret, secretPrefix)
	key, err := base64.StdEncoding.DecodeString(text)
	if !prefixed || err != nil || len(key) < shortestKey || len(key) > longestKey {
		return fmt.Errorf("the secret must be %s and then %d to %d bytes in base64; "+
			"for example %s$(openssl rand -base64 32), or leave it out to have one generated",
			secretPrefix, shortestKey, longestKey, secretPrefix)
	}
	return nil
}

func sign(header http.Header, request Request, now time.Time) error {
	signer, err := standardwebhooks.NewWebhook(request.Secret)
	if err != nil {
		return err
	}
	signature, err := signer.Sign(request.ID, now, request.Body)
	if err != nil {
		return err
	}
	header.Set(standardwebhooks.HeaderWebhookID, request.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return nil
}
