-- +goose Up

-- When the database was found to have gone back in time, until an admin resumes work.
ALTER TABLE installation ADD COLUMN restore_time timestamptz;

-- A new entry's watermark is later than any that a deleted one with its ID has left on the nodes.
ALTER TABLE leases ADD COLUMN watermark timestamptz NOT NULL DEFAULT now(), ADD COLUMN traces jsonb;
