-- +goose Up

-- A replica of an earlier release names this column whenever it reads or writes a task. It must do neither from here
-- on, since it would take a node whose action has started for one that it may give back.
ALTER TABLE tasks RENAME COLUMN holds TO holds_node;

-- Flags that together made up one state become that state. A task's state and holds_node columns stay, for queries, but
-- are now written from its data, so the one thing that only they could tell moves there: a failure that was skipped.
UPDATE tasks SET data = ((data - 'overran') #- '{drain,volumesLeft}' #- '{drain,overdue}')
    || jsonb_strip_nulls(jsonb_build_object(
        'outcome', CASE WHEN state = 'FAILED' AND data @> '{"stage": "Done", "outcome": "SKIPPED"}' THEN 'EXCUSED' END,
        'reported', nullif(to_jsonb(array_remove(ARRAY[
            CASE WHEN data @> '{"overran": true}' THEN 'task.overrun' END,
            CASE WHEN data @> '{"drain": {"volumesLeft": true}}' THEN 'task.volumes_left' END,
            CASE WHEN data @> '{"drain": {"overdue": true}}' THEN 'window.blocked' END], NULL)), '[]'),
        'hold', (data -> 'hold') - 'touched' - 'unsure' - 'witnessed' - 'topology' || jsonb_build_object('keep', CASE
            WHEN data -> 'hold' @> '{"touched": true, "unsure": true}' THEN 'Unknown'
            WHEN data -> 'hold' @> '{"touched": true}' THEN 'Changed'
            WHEN data -> 'hold' @> '{"keep": true}' THEN 'Cordoned' END),
        'run', (data -> 'run') - 'accepted' - 'closed' || jsonb_build_object('state', CASE
            WHEN data -> 'run' @> '{"closed": true}' THEN 'Closed'
            WHEN data -> 'run' @> '{"accepted": true}' THEN 'Accepted' END),
        'successor', (data -> 'successor') - 'ordered' - 'verified' || jsonb_build_object('state', CASE
            WHEN data -> 'successor' @> '{"verified": true}' THEN 'Verified'
            WHEN data -> 'successor' @> '{"ordered": true}' THEN 'Ordered' END)));

UPDATE windows SET status = jsonb_set(status #- '{rollout,hold}', '{rollout,halt}', status #> '{rollout,hold}')
WHERE status -> 'rollout' ? 'hold';

-- The index must have the very expression that the filter on a task's action has.
DROP INDEX tasks_by_action;
CREATE INDEX tasks_by_action ON tasks (
    (CASE WHEN data -> 'run' ? 'result' OR data #>> '{run,state}' = 'Closed' THEN '' ELSE coalesce(data #>> '{run,action}', '') END),
    (window_id || '/' || id));
