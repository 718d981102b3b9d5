-- name: CreateInstallation :exec
INSERT INTO installation (id, data_key) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: GetInstallation :one
SELECT id FROM installation;

-- name: GetRulesRevision :one
SELECT rules_revision FROM installation;

-- name: BumpRulesRevision :exec
-- The clock keeps a database that has gone back in time from repeating a revision that a replica has cached.
UPDATE installation
SET rules_revision = greatest(rules_revision + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint);

-- name: Lock :exec
SELECT pg_advisory_xact_lock(@key::bigint);

-- name: LockShared :exec
SELECT pg_advisory_xact_lock_shared(@key::bigint);
