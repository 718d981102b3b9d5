-- +goose Up

-- The data keys that rotations have replaced, encrypted with the present one.
ALTER TABLE installation ADD COLUMN retired_keys bytea;

-- A running replica does not know the operator's new key, and the old one may have leaked. So a
-- rotation hands it the new data key under a key pair whose private half never leaves its memory.
CREATE TABLE key_holders (
    public_key bytea       PRIMARY KEY,
    seen_time  timestamptz NOT NULL,
    data_key   bytea
);
