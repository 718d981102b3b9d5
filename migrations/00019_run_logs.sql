-- +goose Up

-- The end of what each run has printed. It is apart from the task, which is rewritten and kept in memory.
CREATE TABLE run_logs (
    window_id   text COLLATE "C" NOT NULL,
    task_id     text COLLATE "C" NOT NULL,
    run         bigint      NOT NULL,
    action      text        NOT NULL,
    step        text        NOT NULL,
    tail        text        NOT NULL,
    update_time timestamptz NOT NULL,
    PRIMARY KEY (window_id, task_id, run),
    FOREIGN KEY (window_id, task_id) REFERENCES tasks ON DELETE CASCADE
);
