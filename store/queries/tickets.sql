-- name: LockTicket :exec
SELECT pg_advisory_xact_lock(hashtextextended(sqlc.arg(ticket)::text, 0));

-- name: WindowsOfTicket :many
SELECT sqlc.embed(w), t.digest FROM windows w LEFT JOIN ticket_digests t ON t.window_id = w.id
WHERE w.ticket = sqlc.arg(ticket)
  AND (sqlc.arg(unlimited)::boolean OR EXISTS (SELECT FROM shares s WHERE s.window_id = w.id AND s.cluster_id = ANY(sqlc.arg(clusters)::text[])))
ORDER BY w.finish_time IS NULL DESC, w.create_time DESC, w.id LIMIT 1000;

-- name: SetTicketDigest :exec
INSERT INTO ticket_digests (window_id, digest) VALUES ($1, $2) ON CONFLICT (window_id) DO UPDATE SET digest = excluded.digest;

-- name: TicketHasNewer :one
-- Of two calls with the same time, the cancellation is the newer.
SELECT EXISTS (
    SELECT FROM ticket_times t WHERE t.ticket = @ticket AND t.actor = @actor
      AND (t.update_time, t.cancelled) > (@update_time::timestamptz, @cancelled::boolean));

-- name: SetTicketTime :exec
INSERT INTO ticket_times (ticket, actor, update_time, cancelled, seen_time) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (ticket, actor) DO UPDATE
SET update_time = excluded.update_time, cancelled = excluded.cancelled, seen_time = excluded.seen_time;

-- name: DropTicketTimesBefore :exec
DELETE FROM ticket_times WHERE seen_time < $1;
