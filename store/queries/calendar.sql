-- name: WindowsBetween :many
-- An unfinished window with no end lasts until now, and so does one that is at work or holds a node past its end.
-- With every_cluster, clusters is not looked at.
-- The limits keep the windows that are nearest to now.
WITH found AS (
SELECT w.id, w.uid, w.version, w.update_time, w.state, w.ticket, w.start_time, w.end_time, w.finish_time,
    coalesce(w.spec ->> 'title', '')::text AS title,
    coalesce(w.spec ->> 'ticketUrl', '')::text AS ticket_url,
    coalesce(w.spec ->> 'changeType', '')::text AS change_type,
    coalesce(w.spec ->> 'nodeSelector', '')::text AS node_selector,
    (w.control ? 'origin')::boolean AS scheduled,
    coalesce(w.control #>> '{origin,schedule}', '')::text AS schedule,
    coalesce(bool_or(s.open AND s.data ? 'beginTime') AND coalesce(w.end_time, w.finish_time) < now(), false)::boolean AS overrun,
    greatest(w.start_time - now(), now() - w.start_time) AS distance,
    array_agg(s.cluster_id ORDER BY s.cluster_id)::text[] AS clusters
FROM windows w JOIN shares s ON s.window_id = w.id
WHERE w.start_time < @end_time::timestamptz
  AND (w.start_time >= @start_time::timestamptz OR coalesce(w.end_time, w.finish_time, now()) > @start_time::timestamptz
       OR now() > @start_time::timestamptz AND w.id IN (SELECT o.window_id FROM shares o WHERE o.open AND o.data ? 'beginTime'))
  AND (s.open OR s.data ?| '{beginTime,progress}' OR w.spec -> 'clusters' ? s.cluster_id)
  AND (@every_cluster::boolean OR s.cluster_id = ANY (@clusters::text[]))
  AND NOT w.control @> '{"origin": {"withdrawn": true}}'
GROUP BY w.id
), ranked AS (
SELECT found.*, row_number() OVER (PARTITION BY schedule ORDER BY distance) AS rank, count(*) OVER (PARTITION BY schedule) AS siblings
FROM found
)
SELECT id, uid, version, update_time, state, ticket, start_time, end_time, finish_time, title, ticket_url, change_type,
    node_selector, scheduled, schedule, clusters, siblings, overrun
FROM ranked WHERE schedule = '' OR rank <= @most_of_schedule::bigint
ORDER BY distance LIMIT @most::bigint;
