// Package vault encrypts the secrets that the store keeps, derives keys to sign with, and rotates the data key.
package vault

import (
	"bytes"
	"context"
	"crypto/hpke"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
)

const (
	keyPoll = time.Second
	// holderRenewal is well within the day after which a silent replica is handed no more keys.
	holderRenewal = time.Hour
)

// ErrWrongKey means that the database's secrets were encrypted with another key.
var ErrWrongKey = errors.New("the encryption key is not the one that this database's secrets were stored with; " +
	"set DRYDOCK_ENCRYPTION_KEY to the key that the other replicas use")

// Vault is a replica's copy of the keyring, which follows rotations.
type Vault struct {
	// outer is the operator's key as it was when the replica started.
	outer  *cipherKey
	holder hpke.PrivateKey
	ring   atomic.Pointer[keyring]
	pool   *db.Queries
	// spare does not wait for the pool, all of which may be in transactions that wait for the new key.
	spare *db.Queries
}

// Open decrypts the data key with the operator's key. On first use it creates the installation, which stores it.
func Open(ctx context.Context, database *postgres.DB, key []byte) (*Vault, error) {
	outer, err := newCipherKey(key)
	if err != nil {
		return nil, err
	}
	v := &Vault{outer: outer, pool: db.New(database), spare: db.New(database.Spare)}
	err = v.pool.CreateInstallation(ctx, strings.ToLower(rand.Text()[:10]), outer.seal(dataKeyName, randomKey()))
	if err != nil {
		return nil, fmt.Errorf("create the installation: %w", err)
	}
	if v.holder, err = handoverKEM.GenerateKey(); err != nil {
		return nil, err
	}
	if err := v.Refresh(ctx); err != nil {
		return nil, err
	}
	return v, v.enrol(ctx)
}

// enrol asks to be handed the keys of later rotations.
func (v *Vault) enrol(ctx context.Context) error {
	err := errors.Join(v.pool.KeepHolder(ctx, v.holder.PublicKey().Bytes()), v.pool.DropOldHolders(ctx))
	if err != nil {
		return fmt.Errorf("enrol for key rotations: %w", err)
	}
	return nil
}

// RefreshIn reads the keyring as a transaction or a connection sees it.
func (v *Vault) RefreshIn(ctx context.Context, q *db.Queries) error {
	known := v.ring.Load()
	row, err := q.GetKeys(ctx, v.holder.PublicKey().Bytes())
	if err != nil {
		return fmt.Errorf("read the data key: %w", err)
	}
	dataKey, err := v.outer.open(dataKeyName, row.DataKey)
	if err != nil {
		if dataKey, err = takeOverKey(v.holder, row.HandedOver); err != nil {
			return ErrWrongKey
		}
	}
	if known != nil && bytes.Equal(known.key, dataKey) {
		return nil
	}
	ring, err := openKeyring(dataKey, row.RetiredKeys)
	if err == nil {
		// A reading that was overtaken must not bring the old key back.
		v.ring.CompareAndSwap(known, ring)
	}
	return err
}

// Seal encrypts a value, and binds it to the name of its resource.
func (v *Vault) Seal(name string, plain []byte) []byte { return v.ring.Load().seal(name, plain) }

// Open decrypts what was sealed under a name. It looks for a new key before it gives up.
func (v *Vault) Open(name string, sealed []byte) ([]byte, error) {
	if plain, err := v.ring.Load().openAny(name, sealed); err == nil {
		return plain, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), postgres.ConnectTimeout)
	defer cancel()
	if err := v.RefreshIn(ctx, v.spare); err != nil {
		return nil, err
	}
	return v.ring.Load().openAny(name, sealed)
}

// SigningKey returns a key for one purpose. All replicas get the same one, until a rotation.
func (v *Vault) SigningKey(purpose string) []byte { return Derive(v.ring.Load().key, purpose) }

// RetiredSigningKeys returns what SigningKey gave before each rotation.
func (v *Vault) RetiredSigningKeys(purpose string) []RetiredKey {
	keys := slices.Clone(v.ring.Load().retired)
	for i := range keys {
		keys[i].Key = Derive(keys[i].Key, purpose)
	}
	return keys
}

// Refresh takes up a rotation at once.
func (v *Vault) Refresh(ctx context.Context) error { return v.RefreshIn(ctx, v.pool) }

// AwaitRotation returns nil once the data key has changed, and ErrWrongKey if the replica was not
// handed the new one. A replica that runs for long must keep calling it.
func (v *Vault) AwaitRotation(ctx context.Context) error {
	known := v.ring.Load()
	var enrolled time.Time
	for poll := time.Tick(keyPoll); v.ring.Load() == known; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-poll:
		}
		bounded, cancel := context.WithTimeout(ctx, postgres.ConnectTimeout)
		err := v.Refresh(bounded)
		if err == nil && time.Since(enrolled) > holderRenewal && v.enrol(bounded) == nil {
			enrolled = time.Now()
		}
		cancel()
		if errors.Is(err, ErrWrongKey) {
			return err
		}
	}
	return nil
}

// ClusterName is what a cluster's kubeconfig is sealed under.
func ClusterName(id string) string { return "clusters/" + id }

// SessionName is what a session's credential is sealed under.
func SessionName(id []byte) string { return fmt.Sprintf("sessions/%x", id) }

// LoginName is what a login's data is sealed under.
func LoginName(id []byte) string { return fmt.Sprintf("logins/%x", id) }

// RequestName is what the first reply to a request is sealed under.
func RequestName(actor, id string) string { return "requests/" + actor + "/" + id }
