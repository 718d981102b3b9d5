-- name: OpenWork :many
SELECT sqlc.embed(w), s.data AS share FROM shares s JOIN windows w ON w.id = s.window_id
WHERE s.cluster_id = $1 AND s.open;

-- name: OpenWorkOf :many
-- Here and in TasksOfShares, a subquery hides how many windows there are, so that Postgres keeps one plan.
SELECT sqlc.embed(w), s.data AS share FROM shares s JOIN windows w ON w.id = s.window_id
WHERE s.cluster_id = @cluster_id AND s.open AND s.window_id = ANY ((SELECT @window_ids::text[])::text[]);

-- name: TasksOfShares :many
SELECT * FROM tasks
WHERE window_id = ANY ((SELECT @window_ids::text[])::text[]) AND cluster_id = @cluster_id
  AND revision > (@afters::bigint[])[array_position(@window_ids::text[], window_id)]
ORDER BY id;

-- name: GetDisruptions :one
SELECT disruptions FROM leases WHERE cluster_id = $1;

-- name: SetDisruptions :exec
UPDATE leases SET disruptions = $2 WHERE cluster_id = $1;

-- name: BusyClusters :many
SELECT DISTINCT cluster_id FROM tasks WHERE holds_node;

-- name: DropHold :exec
UPDATE tasks SET holds_node = false WHERE window_id = $1 AND id = $2;

-- name: SetPreflight :exec
UPDATE shares SET preflight = @preflight
WHERE window_id = @window_id AND cluster_id = @cluster_id AND preflight IS DISTINCT FROM @preflight;

-- name: IdentityOwner :many
SELECT id FROM clusters WHERE identity = @identity::text;

-- name: SetClusterStatus :exec
UPDATE clusters SET status = @status, identity = nullif(@identity::text, '') WHERE id = @id;
