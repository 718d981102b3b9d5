-- name: OverlappingWindows :many
-- A window counts if it has yet to finish with one of this one's nodes. Where a cluster's nodes are not known, or
-- the work is on the cluster as a whole, it counts if either takes everything or both have the same selector.
-- The search stops once it has enough, so with more than most it returns any of them. Lateral subqueries
-- fix the order of the joins: from the open shares to their windows, so that the history is never read.
SELECT o.id, o.start_time, o.end_time,
    ARRAY(SELECT s.cluster_id FROM shares s
          WHERE s.window_id = o.id AND s.open AND s.cluster_id = ANY (@clusters::text[]) ORDER BY 1)::text[] AS clusters,
    -- Inside FILTER this is one hash table, whatever Postgres expects of the windows' sizes.
    (SELECT count(*) FILTER (WHERE t.id IN (SELECT mine.id FROM tasks mine WHERE mine.window_id = @id::text AND mine.node <> ''))
     FROM tasks t WHERE t.window_id = o.id AND t.state NOT IN ('SUCCEEDED', 'SKIPPED', 'CANCELLED'))::integer AS shared_nodes
FROM (
    SELECT DISTINCT found.start_time, found.id, found.end_time
    FROM unnest(@clusters::text[]) AS c (id), LATERAL (
        SELECT hit.id, hit.start_time, hit.end_time FROM shares s, LATERAL (
            SELECT w.id, w.start_time, w.end_time FROM windows w
            WHERE w.id = s.window_id AND w.id <> @id::text AND w.finish_time IS NULL
              AND w.control #>> '{origin,schedule}' IS DISTINCT FROM @schedule::text
              AND w.start_time < coalesce(sqlc.narg(end_time)::timestamptz, 'infinity')
              AND coalesce(w.end_time, 'infinity') > @start_time::timestamptz
              AND (
                  EXISTS (SELECT FROM tasks t
                          WHERE t.window_id = w.id AND t.state NOT IN ('SUCCEEDED', 'SKIPPED', 'CANCELLED')
                            AND t.id IN (SELECT mine.id FROM tasks mine WHERE mine.window_id = @id::text AND mine.node <> ''))
                  OR (@takes_all::boolean OR NOT w.spec ?| '{nodes,nodeSelector}' OR w.spec ->> 'nodeSelector' = @node_selector::text)
                  AND NOT (EXISTS (SELECT FROM tasks t WHERE t.window_id = w.id AND t.cluster_id = c.id AND t.node <> '')
                       AND EXISTS (SELECT FROM tasks t WHERE t.window_id = @id::text AND t.cluster_id = c.id AND t.node <> ''))
              )
            LIMIT 1
        ) hit
        WHERE s.open AND s.cluster_id = c.id LIMIT @most::integer
    ) found
    ORDER BY found.start_time, found.id LIMIT @most::integer
) o
ORDER BY o.start_time, o.id;
