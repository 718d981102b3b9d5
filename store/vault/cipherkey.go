package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
)

const (
	keySize     = 32
	dataKeyName = "installation"
)

// cipherKey encrypts with AES-GCM. Each value is bound to its resource's name, so that one row's secret
// cannot be copied into another.
type cipherKey struct {
	key  []byte
	aead cipher.AEAD
}

func newCipherKey(key []byte) (*cipherKey, error) {
	if len(key) != keySize {
		return nil, fmt.Errorf("the encryption key has %d bytes and needs %d", len(key), keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("use the encryption key: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("use the encryption key: %w", err)
	}
	return &cipherKey{key: key, aead: aead}, nil
}

func (k *cipherKey) seal(name string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(name)) //nolint:gosec // This AEAD draws a random nonce itself.
}

func (k *cipherKey) open(name string, sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return nil, fmt.Errorf("decrypt the secrets of %s: %w", name, err)
	}
	return plain, nil
}

func randomKey() []byte {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // It never fails.
	return key
}

// Derive returns a key for one purpose.
func Derive(key []byte, purpose string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}
