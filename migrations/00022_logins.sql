-- +goose Up

-- Someone who has signed in through the OIDC issuer. id is the hash of their token, and sealed has who
-- they are and the issuer's refresh token. That may work only once, so one replica at a time renews a
-- login: the one that has claimed its version, until claim_end.
CREATE TABLE logins (
    id          bytea       PRIMARY KEY,
    sealed      bytea       NOT NULL,
    version     bigint      NOT NULL DEFAULT 1,
    claim_end   timestamptz,
    expire_time timestamptz NOT NULL
);
CREATE INDEX logins_by_expiry ON logins (expire_time);
