-- +goose Up

-- The latest update time that a caller has sent for a ticket, which may have no window yet. Each
-- caller has a row of their own, so that nobody can make another's calls look late.
CREATE TABLE ticket_times (
    ticket      text             NOT NULL,
    actor       text COLLATE "C" NOT NULL,
    update_time timestamptz      NOT NULL,
    cancelled   boolean          NOT NULL,
    seen_time   timestamptz      NOT NULL,
    PRIMARY KEY (ticket, actor)
);
CREATE INDEX ticket_times_by_age ON ticket_times (seen_time);
