-- name: Census :many
SELECT 'windows'::text AS kind, state AS key, count(*) FROM windows GROUP BY state
UNION ALL
SELECT 'tasks', t.state, count(*) FROM shares s JOIN tasks t USING (window_id, cluster_id) WHERE s.open GROUP BY t.state
UNION ALL
SELECT 'blockers', jsonb_array_elements(found.blockers) ->> 'reason', count(*) FROM (
    SELECT s.data -> 'blockers' AS blockers FROM shares s WHERE s.open
    UNION ALL
    SELECT t.data -> 'blockers' FROM shares s JOIN tasks t USING (window_id, cluster_id) WHERE s.open
) found GROUP BY 2;

-- name: ClusterStatuses :many
SELECT id, status FROM clusters;
