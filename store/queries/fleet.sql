-- name: OpenWindows :many
SELECT * FROM windows WHERE id IN (SELECT window_id FROM shares WHERE open) ORDER BY id;

-- name: LatestWindowsOf :many
SELECT sqlc.embed(w) FROM windows w
WHERE w.id = ANY (ARRAY(
    SELECT latest.id FROM unnest(@actions::text[]) AS action, LATERAL (
        SELECT id FROM windows
        WHERE coalesce(spec #>> '{strategy,retire}', spec ->> 'action') = action AND finish_time IS NOT NULL
          AND status -> 'progress' ? 'succeeded'
        ORDER BY finish_time DESC LIMIT @most::int
    ) latest
))
ORDER BY w.finish_time DESC;

-- name: SharesWithPreflights :many
SELECT window_id, cluster_id, data, CASE WHEN open THEN preflight END::jsonb AS preflight
FROM shares WHERE window_id = ANY (@window_ids::text[]) ORDER BY window_id, cluster_id;

-- name: TaskOutlines :many
-- A task's last moved pod stands for them all. With a limit, only tasks that succeeded are read.
SELECT t.window_id, t.id, t.cluster_id, t.node,
    ((t.data - '{waits,blockers,output}'::text[]) #- '{drain,moved}' #- '{hold,daemonSets}' #- '{hold,labels}')::jsonb AS data,
    (t.data #> '{drain,moved,-1}')::jsonb AS last_moved
FROM unnest(@window_ids::text[]) AS w, LATERAL (
    SELECT * FROM tasks WHERE window_id = w AND (sqlc.narg(most)::int IS NULL OR state || '' = 'SUCCEEDED')
    ORDER BY id LIMIT sqlc.narg(most)::int
) t;

-- name: NodeOutlines :many
SELECT cluster_id, id, (data -> 'labels')::jsonb AS labels, (data ? 'ready')::boolean AS ready,
    (data ? 'unschedulable')::boolean AS unschedulable
FROM nodes WHERE cluster_id = ANY (@clusters::text[]);

-- name: DisruptionsOf :many
SELECT cluster_id, disruptions FROM leases WHERE cluster_id = ANY (@clusters::text[]);
