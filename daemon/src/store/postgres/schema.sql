-- The tables of ../sqlite/schema.sql, which says what they hold. Flags are integers, as they are there.

CREATE TABLE events (
    position bigint PRIMARY KEY,
    session  text COLLATE "C" NOT NULL,
    seq      bigint NOT NULL,
    at       bigint NOT NULL,
    body     text NOT NULL,
    hash     bytea NOT NULL,
    UNIQUE (session, seq)
);
-- Nearly all of the gate's own events are seals.
CREATE INDEX policies ON events (seq) WHERE session = 'gate' AND body LIKE '{"policy_loaded"%';
CREATE VIEW chains AS SELECT * FROM events;

CREATE TABLE payloads (position bigint PRIMARY KEY, salt bytea, body bytea NOT NULL);

CREATE TABLE sessions (
    id       text COLLATE "C" PRIMARY KEY,
    opened   bigint NOT NULL,
    join_key bytea,
    ended    bigint,
    view     text,
    erased   bigint NOT NULL DEFAULT 0,
    owner    text,
    held     bigint NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_end ON sessions (ended, opened);
CREATE INDEX sessions_to_erase ON sessions (ended) WHERE erased = 0;
CREATE INDEX sessions_by_join ON sessions (join_key, opened) WHERE join_key IS NOT NULL;

CREATE TABLE sweeps (session text COLLATE "C" PRIMARY KEY, prune bigint NOT NULL);

CREATE TABLE tokens (hash bytea PRIMARY KEY, session text COLLATE "C" NOT NULL, agent bigint NOT NULL);
CREATE INDEX tokens_by_session ON tokens (session);

CREATE TABLE keys (name text PRIMARY KEY, hash bytea NOT NULL, view text NOT NULL);

-- The spare room lets a busy budget's row be rewritten within its page.
CREATE TABLE ledger (
    number  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    family  bytea NOT NULL,
    id      bytea NOT NULL,
    version bigint NOT NULL,
    at      bigint NOT NULL,
    body    text NOT NULL,
    UNIQUE (family, id)
) WITH (fillfactor = 80);

CREATE TABLE families (family bytea PRIMARY KEY, current bigint NOT NULL, memory bigint);

-- `format` is the version of these tables.
CREATE TABLE gate (
    paused          bigint NOT NULL DEFAULT 0,
    erased          bigint NOT NULL DEFAULT 0,
    pruned          bigint NOT NULL DEFAULT 0,
    secrets_key     bytea,
    policy          bytea,
    format          bigint NOT NULL,
    paused_subjects text NOT NULL DEFAULT '[]'
);

-- What each daemon last said of itself. It is for operators, and no decision reads it.
CREATE TABLE daemons (name text PRIMARY KEY, policy bytea NOT NULL, trouble text, seen timestamptz NOT NULL);

-- SQLite's names for these, so that both databases take the same queries.
CREATE FUNCTION instr(text, text) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT strpos($1, $2)';
CREATE FUNCTION json_each(text) RETURNS TABLE (value text) LANGUAGE sql IMMUTABLE
    AS 'SELECT json_array_elements_text($1::json)';
