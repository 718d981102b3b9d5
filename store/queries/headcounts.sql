-- name: GetHeadcounts :one
SELECT coalesce(jsonb_object_agg(workload, data), '{}')::jsonb FROM headcounts WHERE cluster_id = $1;

-- name: ChangeHeadcounts :exec
WITH changed AS (
    SELECT key::text, value::jsonb FROM jsonb_each(@changes::jsonb)
), dropped AS (
    DELETE FROM headcounts h WHERE h.cluster_id = @cluster_id AND h.workload IN (SELECT key FROM changed WHERE value = 'null')
)
INSERT INTO headcounts (cluster_id, workload, data) SELECT @cluster_id, key, value FROM changed WHERE value <> 'null'
ON CONFLICT (cluster_id, workload) DO UPDATE SET data = excluded.data;
