-- name: ClaimDelivery :one
UPDATE deliveries d SET due_time = now() + sqlc.arg(lease)::float8 * interval '1 second'
WHERE d.id = (SELECT min(h.id) FROM deliveries h WHERE h.subscription = sqlc.arg(subscription) AND h.state = 'PENDING')
  AND d.state = 'PENDING' AND d.due_time <= now()
RETURNING *;

-- name: DeliveriesAfter :many
SELECT * FROM deliveries WHERE subscription = $1 AND state = 'PENDING' AND id > $2 ORDER BY id LIMIT $3;

-- name: SettleDeliveries :exec
UPDATE deliveries SET state = sqlc.arg(state), result = sqlc.arg(result), attempts = attempts + 1, attempt_time = now(),
    due_time = now() + CASE WHEN id = (sqlc.arg(ids)::bigint[])[1] THEN sqlc.arg(wait)::float8 ELSE 0 END * interval '1 second'
WHERE id = ANY(sqlc.arg(ids)::bigint[]) AND state = 'PENDING';

-- name: ResendDelivery :one
UPDATE deliveries SET state = 'PENDING', attempts = 0, queue_time = now(), due_time = now()
WHERE subscription = $1 AND id = $2 RETURNING *;

-- name: HurryDeliveries :exec
UPDATE deliveries SET due_time = least(due_time, now())
WHERE id = (SELECT min(h.id) FROM deliveries h WHERE h.subscription = $1 AND h.state = 'PENDING');

-- name: DueSubscriptions :many
SELECT s.id FROM definitions s
WHERE s.collection = 'subscriptions' AND s.spec -> 'disabled' IS NULL
  AND (SELECT d.due_time FROM deliveries d WHERE d.subscription = s.id AND d.state = 'PENDING' ORDER BY d.id LIMIT 1) <= now();

-- name: DropDeliveriesOf :exec
DELETE FROM deliveries WHERE subscription = $1;

-- name: DropOldDeliveries :exec
DELETE FROM deliveries d WHERE d.state <> 'PENDING' AND d.attempt_time < now() - interval '7 days'
    OR NOT EXISTS (SELECT FROM definitions s WHERE s.collection = 'subscriptions' AND s.id = d.subscription);

-- name: AnyStartToAnnounce :one
SELECT EXISTS (
    SELECT FROM windows w LEFT JOIN announced_starts a ON a.window_id = w.id
    WHERE w.start_time > sqlc.arg(now) AND w.start_time <= sqlc.arg(horizon) AND w.state IN ('PLANNED', 'PENDING_APPROVAL', 'PAUSED')
      AND NOT w.control @> '{"cancelled": true}' AND a.start_time IS DISTINCT FROM w.start_time
);

-- name: AnnounceStarts :many
-- A window that somebody is changing is left for the next round, and one that another replica has
-- just announced is dropped by the conflict.
WITH due AS (
    SELECT w.id, w.start_time FROM windows w LEFT JOIN announced_starts a ON a.window_id = w.id
    WHERE w.start_time > sqlc.arg(now) AND w.start_time <= sqlc.arg(horizon) AND w.state IN ('PLANNED', 'PENDING_APPROVAL', 'PAUSED')
      AND NOT w.control @> '{"cancelled": true}' AND a.start_time IS DISTINCT FROM w.start_time
    ORDER BY w.start_time LIMIT 100 FOR NO KEY UPDATE OF w SKIP LOCKED
)
INSERT INTO announced_starts (window_id, start_time) SELECT id, start_time FROM due
ON CONFLICT (window_id) DO UPDATE SET start_time = excluded.start_time WHERE announced_starts.start_time <> excluded.start_time
RETURNING window_id;

-- name: WindowsWithClusters :many
SELECT sqlc.embed(w), ARRAY(SELECT s.cluster_id FROM shares s WHERE s.window_id = w.id ORDER BY 1)::text[] AS clusters
FROM windows w WHERE w.id = ANY (@ids::text[]) ORDER BY w.start_time, w.id;
