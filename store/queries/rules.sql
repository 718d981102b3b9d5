-- name: ClusterSpecs :many
SELECT id, version, create_time, update_time, spec FROM clusters;

-- name: GetCluster :one
SELECT * FROM clusters WHERE id = $1;

-- name: ClustersIn :many
SELECT * FROM clusters WHERE id = ANY (@ids::text[]) ORDER BY id;

-- name: DefinitionsIn :many
SELECT * FROM definitions WHERE collection = $1 ORDER BY id;
