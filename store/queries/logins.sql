-- name: CreateLogin :exec
INSERT INTO logins (id, sealed, expire_time) VALUES ($1, $2, $3);

-- name: GetLogin :one
SELECT sealed, version, expire_time FROM logins WHERE id = $1 AND expire_time > now();

-- name: ClaimLogin :execrows
UPDATE logins SET claim_end = now() + make_interval(secs => @seconds::float8)
WHERE id = @id AND version = @version AND (claim_end IS NULL OR claim_end <= now());

-- name: ReplaceLogin :exec
UPDATE logins SET sealed = $3, version = version + 1, claim_end = NULL WHERE id = $1 AND version = $2;

-- name: DeleteLogin :exec
DELETE FROM logins WHERE id = $1;

-- name: DropExpiredLogins :exec
DELETE FROM logins WHERE expire_time <= now();

-- name: SealedLogins :many
-- The lock keeps a rotation from putting back a refresh token that has been used since.
SELECT id, sealed FROM logins FOR UPDATE;

-- name: ResealLogin :exec
UPDATE logins SET sealed = $2 WHERE id = $1;
