-- +goose Up

-- Earlier releases kept a River job queue. Its jobs only named subscriptions to look at: every delivery,
-- with its order, attempts and due time, is a row of deliveries, and stays.
DROP TABLE IF EXISTS river_job, river_leader, river_queue, river_notification, river_migration;
DROP FUNCTION IF EXISTS river_job_state_in_bitmask;
DROP TYPE IF EXISTS river_job_state;
