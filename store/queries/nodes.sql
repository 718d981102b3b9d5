-- name: NodesOf :many
SELECT * FROM nodes WHERE cluster_id = $1;

-- name: PutNodes :exec
INSERT INTO nodes (cluster_id, id, since, data)
SELECT @cluster_id::text, unnest(@ids::text[]), @now::timestamptz, unnest(@data::jsonb[])
ON CONFLICT (cluster_id, id) DO UPDATE SET data = excluded.data,
    since = CASE WHEN nodes.data -> 'state' = excluded.data -> 'state' THEN nodes.since ELSE excluded.since END;

-- name: DropNodes :exec
DELETE FROM nodes WHERE cluster_id = @cluster_id AND id = ANY (@ids::text[]);

-- name: PutNodeSurvey :exec
INSERT INTO node_surveys (cluster_id, stale) VALUES ($1, $2) ON CONFLICT (cluster_id) DO UPDATE SET stale = excluded.stale;

-- name: GetNodeSurvey :one
SELECT (s.cluster_id IS NOT NULL)::boolean AS surveyed, (s.stale IS NOT FALSE OR r.id IS NULL)::boolean AS stale
FROM leases l
LEFT JOIN node_surveys s ON s.cluster_id = l.cluster_id
LEFT JOIN replicas r ON r.id = l.owner AND r.expires_at > now()
WHERE l.cluster_id = $1;

-- name: NodeHasTask :one
SELECT EXISTS (
    SELECT FROM shares s JOIN tasks t ON t.window_id = s.window_id AND t.id = s.cluster_id || '.' || @node::text
    WHERE s.cluster_id = @cluster_id AND s.open AND t.data ->> 'stage' <> 'Done'
);

-- name: PutShutdownReport :exec
INSERT INTO shutdown_reports (cluster_id, node, boot_id, reporter, time) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (cluster_id, node) DO UPDATE SET boot_id = excluded.boot_id, reporter = excluded.reporter, time = excluded.time;

-- name: DropShutdownReport :exec
DELETE FROM shutdown_reports WHERE cluster_id = $1 AND node = $2;

-- name: ShutdownReportsOf :many
SELECT * FROM shutdown_reports WHERE cluster_id = $1 AND time > $2;

-- name: NoticesOf :many
SELECT n.node, n.mark, n.stamp, (s.open IS TRUE)::boolean AS open
FROM notices n LEFT JOIN shares s ON s.window_id = n.window_id AND s.cluster_id = n.cluster_id
WHERE n.cluster_id = $1;

-- name: PutNotice :execrows
INSERT INTO notices (cluster_id, node, mark, stamp, window_id) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (cluster_id, node, mark) DO UPDATE SET stamp = excluded.stamp, window_id = excluded.window_id
WHERE notices.stamp <> excluded.stamp;

-- name: ClearNotice :exec
UPDATE notices SET stamp = '' WHERE cluster_id = $1 AND node = $2 AND mark = $3;

-- name: DropNotice :exec
DELETE FROM notices WHERE cluster_id = $1 AND node = $2 AND mark = $3;

-- name: TasksRunning :many
SELECT ('windows/' || window_id || '/tasks/' || id)::text AS name FROM tasks
WHERE holds_node AND data -> 'run' ->> 'action' = @action::text AND data -> 'run' ->> 'state' IS DISTINCT FROM 'Closed' ORDER BY 1;

-- name: NodeAddresses :many
SELECT cluster_id, id, coalesce(data ->> 'addresses', '')::text AS addresses FROM nodes
WHERE cluster_id = ANY (@clusters::text[]);

-- name: UnwatchedClusters :many
SELECT l.cluster_id FROM leases l
LEFT JOIN node_surveys s ON s.cluster_id = l.cluster_id
LEFT JOIN replicas r ON r.id = l.owner AND r.expires_at > now()
WHERE s.stale IS NOT FALSE OR r.id IS NULL ORDER BY 1;
