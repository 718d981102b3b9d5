-- +goose Up

-- The forecast times an action by the latest windows that ran it.
CREATE INDEX windows_by_main_action ON windows ((coalesce(spec #>> '{strategy,retire}', spec ->> 'action')), finish_time)
WHERE finish_time IS NOT NULL;
