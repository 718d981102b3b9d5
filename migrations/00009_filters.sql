-- +goose Up

-- Each expression is spelled as the list's filter spells it, or Postgres would not use the index.
CREATE INDEX windows_by_creator ON windows ((control ->> 'creator'), id);
CREATE INDEX windows_by_action ON windows ((spec ->> 'action'), id);
CREATE INDEX windows_by_change_type ON windows ((spec ->> 'changeType'), id);
CREATE INDEX windows_by_schedule ON windows ((coalesce(control #>> '{origin,schedule}', '')), id);

-- Postgres cannot tell how rare a label inside JSON is, and reads all windows for one that it overrates.
CREATE TABLE window_labels (
    window_id text COLLATE "C" NOT NULL REFERENCES windows ON DELETE CASCADE,
    key       text COLLATE "C" NOT NULL,
    value     text             NOT NULL,
    PRIMARY KEY (window_id, key)
);
INSERT INTO window_labels SELECT id, key, value FROM windows, jsonb_each_text(spec -> 'labels');
CREATE INDEX window_labels_by_value ON window_labels (key, value, window_id);

-- Titles in lower case, for searching. Where no index serves that, this is far less to read than the windows.
CREATE TABLE titles (
    window_id text COLLATE "C" PRIMARY KEY REFERENCES windows ON DELETE CASCADE,
    folded    text COLLATE "C" NOT NULL
);
INSERT INTO titles SELECT id, lower(spec ->> 'title') FROM windows WHERE spec ? 'title';

-- For the tasks of all windows, which are listed by name.
CREATE INDEX tasks_by_name ON tasks ((window_id || '/' || id));
CREATE INDEX tasks_by_node ON tasks (node, (window_id || '/' || id));
CREATE INDEX tasks_by_state ON tasks (state, (window_id || '/' || id));

-- Only in this collation does an index serve a prefix, as in type = "task.*".
ALTER TABLE events ALTER type TYPE text COLLATE "C";
