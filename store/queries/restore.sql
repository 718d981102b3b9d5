-- name: GetWatermark :one
SELECT watermark FROM leases WHERE cluster_id = $1;

-- name: SetWatermark :exec
UPDATE leases SET watermark = $2 WHERE cluster_id = $1;

-- name: GetRestoreTime :one
SELECT restore_time FROM installation;

-- name: SetRestoreTime :exec
UPDATE installation SET restore_time = $1;

-- name: AddTraces :exec
UPDATE leases SET traces = coalesce(traces, '[]') || @traces::jsonb WHERE cluster_id = @cluster_id;

-- name: AllTraces :many
SELECT cluster_id, traces FROM leases WHERE traces IS NOT NULL ORDER BY cluster_id;

-- name: DropTraces :exec
UPDATE leases SET traces = NULL WHERE traces IS NOT NULL;
