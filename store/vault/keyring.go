package vault

import (
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/json"
	"fmt"
	"time"
)

const retiredKeysName = "retired keys"

// keyring is the data key, and those that rotations have replaced. They are kept for what was under
// way at the time: a callback URL that has been sent, or an answer that a replica was just storing.
type keyring struct {
	*cipherKey
	retired []RetiredKey
}

// RetiredKey is a key that a rotation has replaced.
type RetiredKey struct {
	Key  []byte    `json:"key"`
	Time time.Time `json:"time"`
}

func openKeyring(dataKey, sealedRetired []byte) (*keyring, error) {
	key, err := newCipherKey(dataKey)
	ring := &keyring{cipherKey: key}
	if err != nil || sealedRetired == nil {
		return ring, err
	}
	plain, err := key.open(retiredKeysName, sealedRetired)
	if err != nil {
		return nil, ErrWrongKey
	}
	if err := json.Unmarshal(plain, &ring.retired); err != nil {
		return nil, fmt.Errorf("decode the retired keys: %w", err)
	}
	return ring, nil
}

// successor returns a ring with a new data key, and its retired keys as they are stored.
func (r *keyring) successor(now time.Time) (next *keyring, sealedRetired []byte, err error) {
	key, err := newCipherKey(randomKey())
	if err != nil {
		return nil, nil, err
	}
	next = &keyring{cipherKey: key, retired: append([]RetiredKey{{Key: r.key, Time: now}}, r.retired...)}
	plain, err := json.Marshal(next.retired)
	return next, key.seal(retiredKeysName, plain), err
}

// openAny takes a value that was sealed with any of the keys.
func (r *keyring) openAny(name string, sealed []byte) ([]byte, error) {
	plain, err := r.open(name, sealed)
	for i := 0; err != nil && i < len(r.retired); i++ {
		var key *cipherKey
		if key, err = newCipherKey(r.retired[i].Key); err == nil {
			plain, err = key.open(name, sealed)
		}
	}
	return plain, err
}

// A rotation hands the data key to running replicas by HPKE, with these algorithms.
var (
	handoverKEM  = hpke.DHKEM(ecdh.X25519())
	handoverKDF  = hpke.HKDFSHA256()
	handoverAEAD = hpke.AES256GCM()
)

func (r *keyring) handTo(publicKey []byte) ([]byte, error) {
	holder, err := handoverKEM.NewPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(holder, handoverKDF, handoverAEAD, []byte(dataKeyName), r.key)
}

func takeOverKey(holder hpke.PrivateKey, handed []byte) ([]byte, error) {
	return hpke.Open(holder, handoverKDF, handoverAEAD, []byte(dataKeyName), handed)
}
