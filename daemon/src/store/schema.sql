-- The record. `position` orders all events, `seq` counts those of one session from 1, and `hash` chains them.
-- Events that belong to no session have the session 'gate'.
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    session  TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    body     TEXT NOT NULL,
    hash     BLOB NOT NULL,
    UNIQUE (session, seq)
) STRICT;

-- An event's arguments or result. The event holds their salted digest. If they hold a secret, `salt` is null and
-- `body` is a blob in which both are encrypted.
CREATE TABLE payloads (
    position INTEGER PRIMARY KEY,
    salt     BLOB,
    body     ANY NOT NULL
) STRICT;

-- An index of the record. `view` is a session's tree of agents as it ended.
CREATE TABLE sessions (
    id       TEXT PRIMARY KEY,
    opened   INTEGER NOT NULL,
    join_key BLOB,
    ended    INTEGER,
    view     TEXT,
    erased   INTEGER NOT NULL DEFAULT FALSE
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended, opened);
CREATE INDEX sessions_to_erase ON sessions (ended) WHERE NOT erased;
CREATE INDEX sessions_by_join ON sessions (join_key, opened) WHERE join_key IS NOT NULL;

-- The sessions that retention is still deleting from.
CREATE TABLE sweeps (
    session TEXT PRIMARY KEY,
    prune   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
    hash    BLOB PRIMARY KEY,
    session TEXT NOT NULL,
    agent   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tokens_by_session ON tokens (session);

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    hash BLOB NOT NULL,
    view TEXT NOT NULL
) STRICT;

-- State that outlives sessions. `at` is when a row was last written. Ids are random, so rows go by `number` and only
-- the narrow index is written out of order.
CREATE TABLE ledger (
    number  INTEGER PRIMARY KEY,
    family  BLOB NOT NULL,
    id      BLOB NOT NULL,
    version INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    body    TEXT NOT NULL,
    UNIQUE (family, id)
) STRICT;

-- A family is `current` while the policy in force uses it. The rows of the others stay, since the record may no longer
-- be able to make them again. A row counts for `memory` microseconds after it was written, or else for ever.
CREATE TABLE families (
    family  BLOB PRIMARY KEY,
    current INTEGER NOT NULL,
    memory  INTEGER
) STRICT, WITHOUT ROWID;

-- Whether every session is paused, and whether retention has ever erased or pruned one. `secrets_key` is the id of
-- the key that the record depends on, once a policy with secrets has been in force.
CREATE TABLE gate (paused INTEGER NOT NULL, erased INTEGER NOT NULL, pruned INTEGER NOT NULL, secrets_key BLOB) STRICT;
INSERT INTO gate VALUES (FALSE, FALSE, FALSE, NULL);
