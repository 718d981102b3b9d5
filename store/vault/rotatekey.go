package vault

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
)

// RotateKey replaces the data key, wraps it in a new encryption key and encrypts every secret again.
// It reports false if the database already had that key. Unlike opening the store, it neither migrates nor creates
// anything, so a wrong URL does no harm.
func RotateKey(ctx context.Context, url string, oldKey, newKey []byte) (changed bool, err error) {
	before, err := newCipherKey(oldKey)
	if err != nil {
		return false, err
	}
	after, err := newCipherKey(newKey)
	if err != nil {
		return false, err
	}
	database, err := postgres.Open(ctx, url)
	if err != nil {
		return false, err
	}
	defer database.Close()
	err = database.Write(ctx, func(t pgx.Tx) error {
		changed, err = rotate(ctx, db.New(t), before, after)
		return err
	})
	return changed, err
}

func rotate(ctx context.Context, q *db.Queries, before, after *cipherKey) (changed bool, err error) {
	// Whoever stores a kubeconfig or a definition's secret has this lock, and reads the key under it.
	if err := q.Lock(ctx, postgres.RulesLock); err != nil {
		return false, fmt.Errorf("lock the rules: %w", err)
	}
	row, err := q.LockKeys(ctx)
	if err != nil {
		return false, fmt.Errorf("find this release's installation in the database; start it there first: %w", err)
	}
	if _, err := after.open(dataKeyName, row.DataKey); err == nil {
		return false, nil
	}
	dataKey, err := before.open(dataKeyName, row.DataKey)
	if err != nil {
		return false, ErrWrongKey
	}
	old, err := openKeyring(dataKey, row.RetiredKeys)
	if err != nil {
		return false, err
	}
	ring, retired, err := old.successor(time.Now().UTC())
	if err != nil {
		return false, err
	}
	r := resealer{q, ring}
	steps := []func(context.Context) error{r.replies, r.sessions, r.logins, r.definitions, r.kubeconfigs, r.handOver}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return false, fmt.Errorf("encrypt with the new key: %w", err)
		}
	}
	return true, q.SetKeys(ctx, after.seal(dataKeyName, ring.key), retired)
}
