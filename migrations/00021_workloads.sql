-- +goose Up

-- The clock on which the wishes that hold a node run out.
CREATE TABLE owner_delays (
    cluster_id text COLLATE "C" REFERENCES clusters ON DELETE CASCADE,
    node       text COLLATE "C",
    data       jsonb NOT NULL,
    PRIMARY KEY (cluster_id, node)
);

-- What each workload's owners see. id is "{namespace}/{kind}/{name}".
CREATE TABLE workloads (
    cluster_id text COLLATE "C" REFERENCES clusters ON DELETE CASCADE,
    id         text COLLATE "C",
    namespace  text COLLATE "C" NOT NULL,
    data       jsonb NOT NULL,
    PRIMARY KEY (cluster_id, id)
);
CREATE INDEX workloads_by_namespace ON workloads (namespace, cluster_id);
CREATE INDEX workloads_timed ON workloads (cluster_id) WHERE data -> 'wishes' @> '[{"timed": true}]';
