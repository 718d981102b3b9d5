-- name: CreateInstallation :exec
INSERT INTO installation (id, data_key) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: GetInstallation :one
SELECT id FROM installation;

-- name: GetRulesRevision :one
SELECT rules_revision FROM installation;

-- name: BumpRulesRevision :exec
UPDATE installation SET rules_revision = rules_revision + 1;

-- name: Lock :exec
SELECT pg_advisory_xact_lock(@key::bigint);

-- name: LockShared :exec
SELECT pg_advisory_xact_lock_shared(@key::bigint);
