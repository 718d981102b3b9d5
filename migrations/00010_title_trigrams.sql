-- +goose Up

-- Searching titles works without this index, by reading them all. So a server that lacks pg_trgm, or
-- a role that may not install it, is no reason to fail. Every search reads the list of entries that
-- are not yet merged into the index, which is why that is kept short.
-- +goose StatementBegin
DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    EXECUTE format('CREATE INDEX titles_by_trigram ON titles USING gin (folded %s.gin_trgm_ops) WITH (gin_pending_list_limit = 256)',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'drydock: titles are searched without an index: %', SQLERRM;
END $$;
-- +goose StatementEnd

-- With the default, one sampled title makes a rare word look common enough to pass the index by.
ALTER TABLE titles ALTER folded SET STATISTICS 1000;
