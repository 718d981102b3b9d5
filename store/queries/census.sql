-- name: CensusOfWindows :many
SELECT state, count(*) FROM windows GROUP BY state;

-- name: CensusOfTasks :many
SELECT t.state, count(*) FROM shares s JOIN tasks t USING (window_id, cluster_id) WHERE s.open GROUP BY t.state;

-- name: CensusOfBlockers :many
SELECT (jsonb_array_elements(found.blockers) ->> 'reason')::text AS reason, count(*) FROM (
    SELECT s.data -> 'blockers' AS blockers FROM shares s WHERE s.open
    UNION ALL
    SELECT t.data -> 'blockers' FROM shares s JOIN tasks t USING (window_id, cluster_id) WHERE s.open
) found GROUP BY 1;

-- name: CensusOfClusters :many
SELECT id, status FROM clusters;
