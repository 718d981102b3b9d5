-- name: OverlappingWindows :many
-- It answers several searches at once. Each stops once it has enough, so with more than most
-- it returns any of them. Go's zero time stands for no end, and commas part a search's clusters.
-- Postgres plans a query anew for as long as the arguments promise a cheaper plan, and planning this
-- one costs more than running it. So subqueries hide the arguments, and fix the order of the joins.
SELECT search.position::integer AS position, o.id, o.start_time, o.end_time,
    CASE WHEN cardinality(search.clusters) = 1 THEN search.clusters
    ELSE ARRAY(SELECT s.cluster_id FROM shares s WHERE s.window_id = o.id AND s.open AND s.cluster_id = ANY (search.clusters) ORDER BY 1)
    END::text[] AS clusters,
    -- Inside FILTER this is one hash table, whatever Postgres expects of the windows' sizes.
    (SELECT count(*) FILTER (WHERE (search.id, t.id) IN (
        SELECT mine.window_id, mine.id FROM tasks mine WHERE mine.window_id = ANY ((SELECT @ids::text[])::text[]) AND mine.node <> ''))
     FROM tasks t WHERE t.window_id = o.id)::integer AS shared_nodes
FROM (
    SELECT unnest((SELECT @positions::integer[])) AS position, unnest((SELECT @ids::text[])) COLLATE "C" AS id,
           unnest((SELECT @schedules::text[])) AS schedule, unnest((SELECT @mosts::integer[])) AS most,
           unnest((SELECT @start_times::timestamptz[])) AS start_time, unnest((SELECT @end_times::timestamptz[])) AS end_time,
           string_to_array(unnest((SELECT @clusters::text[])), ',') AS clusters
) search, LATERAL (
    SELECT DISTINCT found.start_time, found.id, found.end_time
    FROM unnest(search.clusters) AS c (id), LATERAL (
        SELECT hit.id, hit.start_time, hit.end_time FROM shares s, LATERAL (
            SELECT w.id, w.start_time, w.end_time FROM windows w
            WHERE w.id = s.window_id AND w.id <> search.id AND w.finish_time IS NULL
              AND w.control #>> '{origin,schedule}' IS DISTINCT FROM search.schedule
              AND (search.end_time = '0001-01-01Z' OR w.start_time < search.end_time)
              AND coalesce(w.end_time, 'infinity') > search.start_time
            LIMIT 1
        ) hit
        WHERE s.open AND s.cluster_id = c.id LIMIT search.most
    ) found
    ORDER BY found.start_time, found.id LIMIT search.most
) o;
