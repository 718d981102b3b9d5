package vault

import (
	"context"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

// resealer encrypts each kind of secret again, with the newest key of a ring.
type resealer struct {
	q    *db.Queries
	ring *keyring
}

func (r resealer) reseal(name string, sealed []byte, put func([]byte) error) error {
	plain, err := r.ring.openAny(name, sealed)
	if err != nil {
		return err
	}
	return put(r.ring.seal(name, plain))
}

func (r resealer) kubeconfigs(ctx context.Context) error {
	rows, err := r.q.SealedKubeconfigs(ctx)
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		err = r.reseal(ClusterName(row.ID), row.Kubeconfig, func(sealed []byte) error {
			return r.q.ResealKubeconfig(ctx, row.ID, sealed)
		})
	}
	return err
}

func (r resealer) definitions(ctx context.Context) error {
	rows, err := r.q.SealedDefinitions(ctx)
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		err = r.reseal(row.Collection+"/"+row.ID, row.Sealed, func(sealed []byte) error {
			return r.q.ResealDefinition(ctx, row.Collection, row.ID, sealed)
		})
	}
	return err
}

func (r resealer) sessions(ctx context.Context) error {
	rows, err := r.q.SealedSessions(ctx)
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		err = r.reseal(SessionName(row.ID), row.Credential, func(sealed []byte) error {
			return r.q.ResealSession(ctx, row.ID, sealed)
		})
	}
	return err
}

func (r resealer) logins(ctx context.Context) error {
	rows, err := r.q.SealedLogins(ctx)
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		err = r.reseal(LoginName(row.ID), row.Sealed, func(sealed []byte) error {
			return r.q.ResealLogin(ctx, row.ID, sealed)
		})
	}
	return err
}

// replies goes page by page, since a busy day leaves many.
func (r resealer) replies(ctx context.Context) error {
	for actor, id := "", ""; ; {
		rows, err := r.q.SealedReplies(ctx, actor, id)
		for i := 0; err == nil && i < len(rows); i++ {
			actor, id = rows[i].Actor, rows[i].ID
			err = r.reseal(RequestName(actor, id), rows[i].Reply, func(sealed []byte) error {
				return r.q.ResealReply(ctx, actor, id, sealed)
			})
		}
		if err != nil || len(rows) == 0 {
			return err
		}
	}
}

// handOver gives the new key to the replicas that are running.
func (r resealer) handOver(ctx context.Context) error {
	holders, err := r.q.KeyHolders(ctx)
	for i := 0; err == nil && i < len(holders); i++ {
		var handed []byte
		if handed, err = r.ring.handTo(holders[i]); err == nil {
			err = r.q.HandOverKey(ctx, holders[i], handed)
		}
	}
	return err
}
