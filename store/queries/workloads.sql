-- name: OwnerDelaysOf :many
SELECT * FROM owner_delays WHERE cluster_id = ANY (@clusters::text[]);

-- name: ChangeOwnerDelays :exec
WITH changed AS (
    SELECT key::text, value::jsonb FROM jsonb_each(@changes::jsonb)
), dropped AS (
    DELETE FROM owner_delays d WHERE d.cluster_id = @cluster_id AND d.node IN (SELECT key FROM changed WHERE value = 'null')
)
INSERT INTO owner_delays (cluster_id, node, data) SELECT @cluster_id, key, value FROM changed WHERE value <> 'null'
ON CONFLICT (cluster_id, node) DO UPDATE SET data = excluded.data;

-- name: WorkloadsOf :many
SELECT * FROM workloads WHERE cluster_id = $1;

-- name: MovedWorkloadsIn :many
SELECT * FROM workloads WHERE namespace = ANY (@namespaces::text[]) AND data ? 'moves' ORDER BY cluster_id, id;

-- name: TimedWishesOf :many
SELECT cluster_id, (data -> 'wishes')::jsonb AS wishes FROM workloads
WHERE cluster_id = ANY (@clusters::text[]) AND data -> 'wishes' @> '[{"timed": true}]' ORDER BY cluster_id, id;

-- name: PutWorkloads :exec
INSERT INTO workloads (cluster_id, id, namespace, data)
SELECT @cluster_id::text, unnest(@ids::text[]), unnest(@namespaces::text[]), unnest(@data::jsonb[])
ON CONFLICT (cluster_id, id) DO UPDATE SET data = excluded.data;

-- name: DropWorkloads :exec
DELETE FROM workloads WHERE cluster_id = @cluster_id AND id = ANY (@ids::text[]);

-- name: ClustersWithNamespaces :many
SELECT DISTINCT cluster_id FROM workloads WHERE namespace = ANY (@namespaces::text[]) ORDER BY 1;

-- name: NamespaceTotals :many
-- A NULL list is no limit. Delays are in nanoseconds.
SELECT w.namespace, array_agg(DISTINCT w.cluster_id)::text[] AS clusters, count(*) AS workloads,
    count(*) FILTER (WHERE m.to_move) AS to_move, count(*) FILTER (WHERE m.blocking) AS blocking,
    least(coalesce(sum(m.delay), 0), 9e18)::bigint AS delay
FROM workloads w, LATERAL (
    SELECT bool_or(move ->> 'state' IN ('PLANNED', 'MOVING')) AS to_move, bool_or(move ? 'delaySince') AS blocking,
        sum(coalesce((move ->> 'delay')::numeric, 0)
            + coalesce(extract(epoch FROM now() - (move ->> 'delaySince')::timestamptz) * 1e9, 0)) AS delay
    FROM jsonb_array_elements(w.data -> 'moves') AS move
) m
WHERE (@clusters::text[] IS NULL OR w.cluster_id = ANY (@clusters::text[]))
  AND (@namespaces::text[] IS NULL OR w.namespace = ANY (@namespaces::text[]))
GROUP BY w.namespace;

-- name: AnyWorkOf :many
SELECT sqlc.embed(w), s.data AS share FROM shares s JOIN windows w ON w.id = s.window_id
WHERE s.cluster_id = @cluster_id AND s.window_id = ANY (@window_ids::text[]);
