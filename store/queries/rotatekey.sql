-- name: LockKeys :one
SELECT data_key, retired_keys FROM installation FOR UPDATE;

-- name: SetKeys :exec
UPDATE installation SET data_key = $1, retired_keys = $2, rules_revision = rules_revision + 1;

-- name: GetKeys :one
SELECT i.data_key, i.retired_keys, h.data_key AS handed_over
FROM installation i LEFT JOIN key_holders h ON h.public_key = @public_key::bytea;

-- name: KeepHolder :exec
INSERT INTO key_holders (public_key, seen_time) VALUES ($1, now())
ON CONFLICT (public_key) DO UPDATE SET seen_time = now();

-- name: DropOldHolders :exec
DELETE FROM key_holders WHERE seen_time < now() - interval '1 day';

-- name: KeyHolders :many
SELECT public_key FROM key_holders;

-- name: HandOverKey :exec
UPDATE key_holders SET data_key = $2 WHERE public_key = $1;

-- name: SealedKubeconfigs :many
SELECT id, kubeconfig FROM clusters FOR NO KEY UPDATE;

-- name: ResealKubeconfig :exec
UPDATE clusters SET kubeconfig = $2 WHERE id = $1;

-- name: SealedDefinitions :many
SELECT collection, id, sealed FROM definitions WHERE sealed IS NOT NULL;

-- name: ResealDefinition :exec
UPDATE definitions SET sealed = $3 WHERE collection = $1 AND id = $2;

-- name: SealedSessions :many
SELECT id, credential FROM sessions;

-- name: ResealSession :exec
UPDATE sessions SET credential = $2 WHERE id = $1;

-- name: SealedReplies :many
SELECT actor, id, reply FROM requests
WHERE reply IS NOT NULL AND (actor, id) > (@actor::text, @id::text) ORDER BY actor, id LIMIT 500;

-- name: ResealReply :exec
UPDATE requests SET reply = $3 WHERE actor = $1 AND id = $2;
