-- name: InsertEvents :exec
-- Each delivery names its event by position, from 1, and gets that event's ID put into its copy.
WITH stored AS (
    INSERT INTO events (time, type, actor, subject, state, window_id, ticket, cluster_id, node, message, clusters, details)
    SELECT @time::timestamptz, unnest(@types::text[]), unnest(@actors::text[]), unnest(@subjects::text[]),
           unnest(@states::text[]), unnest(@window_ids::text[]), unnest(@tickets::text[]),
           unnest(@cluster_ids::text[]), unnest(@nodes::text[]), unnest(@messages::text[]),
           string_to_array(unnest(@clusters::text[]), ','), nullif(unnest(@details::text[]), '')::jsonb
    RETURNING id
)
INSERT INTO deliveries (subscription, event)
SELECT unnest(@subscriptions::text[]),
       unnest(@copies::jsonb[]) || jsonb_build_object('ID', (SELECT array_agg(id ORDER BY id) FROM stored)[unnest(@positions::integer[])]);

-- name: InsertWakeups :exec
INSERT INTO wakeups (cluster_id, window_id) SELECT unnest(@cluster_ids::text[]), unnest(@window_ids::text[]);

-- name: WakeAllForRules :exec
INSERT INTO wakeups (cluster_id, window_id) SELECT id, '' FROM clusters;

-- name: Notify :exec
SELECT pg_notify(unnest(@channels::text[]), '');
