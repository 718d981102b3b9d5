-- +goose Up
-- What is remembered of a workload without a PodDisruptionBudget while drains move its pods.
CREATE TABLE headcounts (
    cluster_id text COLLATE "C" REFERENCES clusters ON DELETE CASCADE,
    workload   text COLLATE "C",
    data       jsonb NOT NULL,
    PRIMARY KEY (cluster_id, workload)
);
