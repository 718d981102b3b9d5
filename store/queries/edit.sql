-- name: InsertWindow :execrows
INSERT INTO windows (id, uid, create_time, update_time, state, ticket, start_time, end_time, finish_time, spec, control, status)
VALUES (@id, @uid, @now, @now, @state, @ticket, @start_time, @end_time, @finish_time, @spec, @control, @status)
ON CONFLICT (id) DO NOTHING;

-- name: PutTitle :exec
INSERT INTO titles (window_id, folded) VALUES ($1, $2) ON CONFLICT (window_id) DO UPDATE SET folded = excluded.folded;

-- name: PutLabels :exec
INSERT INTO window_labels (window_id, key, value) SELECT @window_id::text, unnest(@keys::text[]), unnest(@texts::text[]);

-- name: DropLabels :exec
DELETE FROM window_labels WHERE window_id = $1;

-- name: LockWindow :one
SELECT * FROM windows WHERE id = $1 FOR NO KEY UPDATE;

-- name: UpdateWindow :exec
UPDATE windows
SET version = @version, revision = @revision, update_time = @update_time, state = @state, ticket = @ticket,
    start_time = @start_time, end_time = @end_time, finish_time = @finish_time,
    spec = coalesce(sqlc.narg(spec), spec), control = coalesce(sqlc.narg(control), control), status = @status
WHERE id = @id;

-- name: SharesOfWindow :many
SELECT cluster_id, data FROM shares WHERE window_id = $1 ORDER BY cluster_id;

-- name: PutShares :exec
INSERT INTO shares (window_id, cluster_id, open, data)
SELECT @window_id::text, unnest(@cluster_ids::text[]), unnest(@opens::boolean[]), unnest(@data::jsonb[])
ON CONFLICT (window_id, cluster_id) DO UPDATE SET open = excluded.open, data = excluded.data;

-- name: GetTask :one
SELECT * FROM tasks WHERE window_id = $1 AND id = $2;

-- name: TasksOfShare :many
SELECT * FROM tasks WHERE window_id = @window_id AND cluster_id = @cluster_id AND revision > @after ORDER BY id;

-- name: StruckTasks :many
SELECT * FROM tasks WHERE window_id = $1 AND data ? 'strike' ORDER BY id;

-- name: PutTasks :exec
INSERT INTO tasks (window_id, revision, id, cluster_id, node, state, holds_node, data)
SELECT @window_id::text, @revision::bigint, unnest(@ids::text[]), unnest(@cluster_ids::text[]),
       unnest(@nodes::text[]), unnest(@states::text[]), unnest(@holds::boolean[]), unnest(@data::jsonb[])
ON CONFLICT (window_id, id) DO UPDATE
SET revision = excluded.revision, state = excluded.state, holds_node = excluded.holds_node, data = excluded.data;

-- name: DropTasks :exec
DELETE FROM tasks WHERE window_id = @window_id AND id = ANY (@ids::text[]);
