-- name: RegisterReplica :exec
INSERT INTO replicas (id, expires_at) VALUES (@id, clock_timestamp() + make_interval(secs => @seconds::float8));

-- name: RenewReplica :execrows
UPDATE replicas SET expires_at = clock_timestamp() + make_interval(secs => @seconds::float8)
WHERE id = @id AND expires_at > clock_timestamp();

-- name: DropReplica :exec
DELETE FROM replicas WHERE id = $1;

-- name: DropExpiredReplicas :exec
DELETE FROM replicas
WHERE id IN (SELECT r.id FROM replicas r WHERE r.expires_at <= clock_timestamp() FOR UPDATE SKIP LOCKED);

-- name: LeaseCensus :one
SELECT (SELECT count(*) FROM replicas)::int AS replicas,
       (SELECT count(*) FROM replicas r WHERE r.id < @owner::text)::int AS rank,
       (SELECT count(*) FROM leases)::int AS clusters,
       (SELECT count(*) FROM leases l WHERE NOT EXISTS (SELECT FROM replicas r WHERE r.id = l.owner))::int AS free;

-- name: LeasesOf :many
SELECT cluster_id, epoch FROM leases WHERE owner = $1 ORDER BY cluster_id;

-- name: TakeLeases :many
UPDATE leases SET owner = @owner, epoch = leases.epoch + 1
FROM (
    SELECT l.cluster_id, l.epoch FROM leases l
    WHERE NOT EXISTS (SELECT FROM replicas r WHERE r.id = l.owner)
    ORDER BY l.cluster_id LIMIT @most::int FOR UPDATE SKIP LOCKED
) free
WHERE leases.cluster_id = free.cluster_id AND leases.epoch = free.epoch
RETURNING leases.cluster_id, leases.epoch;

-- name: ReleaseLease :exec
UPDATE leases SET owner = '' WHERE cluster_id = $1 AND owner = $2 AND epoch = $3;

-- name: CheckLease :one
SELECT l.watermark FROM leases l JOIN replicas r ON r.id = l.owner
WHERE l.cluster_id = $1 AND l.owner = $2 AND l.epoch = $3 AND r.expires_at > clock_timestamp()
FOR NO KEY UPDATE OF l;

-- name: TakeWakeups :many
DELETE FROM wakeups w USING leases l WHERE l.cluster_id = w.cluster_id AND l.owner = $1
RETURNING w.cluster_id, w.window_id;
