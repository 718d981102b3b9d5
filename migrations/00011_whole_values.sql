-- +goose Up

-- Each expression is spelled as the list's filter spells it, or Postgres would not use the index.
CREATE INDEX tasks_by_cluster ON tasks (cluster_id, (window_id || '/' || id));
CREATE INDEX tasks_by_kind ON tasks (
    (CASE WHEN data -> 'undo' IS NULL THEN data ->> 'kind' ELSE 'ROLLBACK' END), (window_id || '/' || id));
CREATE INDEX tasks_by_action ON tasks (
    (CASE WHEN data -> 'run' ?| '{closed,result}' THEN '' ELSE coalesce(data #>> '{run,action}', '') END), (window_id || '/' || id));

-- A whole title can be longer than an index entry may be.
CREATE INDEX windows_by_title ON windows ((left(coalesce(spec ->> 'title', ''), 100)), id);
