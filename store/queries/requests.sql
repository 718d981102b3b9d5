-- name: ClaimRequest :execrows
INSERT INTO requests (actor, id, time, fingerprint) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: GetRequest :one
SELECT fingerprint, reply FROM requests WHERE actor = $1 AND id = $2;

-- name: SetReply :exec
UPDATE requests SET reply = $3 WHERE actor = $1 AND id = $2;

-- name: DropRequestsBefore :exec
DELETE FROM requests WHERE time < $1;

-- name: DropRequestsOf :exec
DELETE FROM requests WHERE actor = $1;
