-- +goose Up

-- A list of nodes says when each was last maintained. The times are in UTC, so as text they sort to the second.
CREATE INDEX tasks_by_success ON tasks (cluster_id, node, (data #>> '{times,end}') COLLATE "C") WHERE state = 'SUCCEEDED';
