-- name: PutRunLog :exec
WITH task AS (
    SELECT t.window_id, t.id FROM tasks t JOIN windows w ON w.id = t.window_id
    WHERE t.window_id = @window_id AND t.id = @task_id AND w.uid = @window_uid
    FOR KEY SHARE OF t
), old AS (
    DELETE FROM run_logs l USING task
    WHERE l.window_id = task.window_id AND l.task_id = task.id AND l.run <= sqlc.arg(drop_through)
)
INSERT INTO run_logs (window_id, task_id, run, action, step, tail, update_time)
SELECT task.window_id, task.id, @run::bigint, @action::text, @step::text, @tail::text, now() FROM task
ON CONFLICT (window_id, task_id, run) DO UPDATE SET tail = excluded.tail, update_time = excluded.update_time;

-- name: RunLogsOfTask :many
SELECT run, action, step, tail, update_time FROM run_logs
WHERE window_id = @window_id AND task_id = @task_id AND run >= @from_run ORDER BY run;
