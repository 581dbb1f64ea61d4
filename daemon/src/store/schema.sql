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

-- An event's arguments or result. The event holds their salted digest.
CREATE TABLE payloads (
    position INTEGER PRIMARY KEY,
    salt     BLOB NOT NULL,
    body     TEXT NOT NULL
) STRICT;

-- An index of the record. `view` is a session's tree of agents as it ended.
CREATE TABLE sessions (
    id       TEXT PRIMARY KEY,
    opened   INTEGER NOT NULL,
    join_key BLOB,
    ended    INTEGER,
    view     TEXT
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended, opened);
CREATE INDEX sessions_by_join ON sessions (join_key, opened) WHERE join_key IS NOT NULL;

CREATE TABLE tokens (
    hash    BLOB PRIMARY KEY,
    session TEXT NOT NULL,
    agent   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    hash BLOB NOT NULL,
    view TEXT NOT NULL
) STRICT;

-- State that outlives sessions, and the families of its rows that are complete.
CREATE TABLE ledger (
    family  BLOB NOT NULL,
    id      BLOB NOT NULL,
    version INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (family, id)
) STRICT, WITHOUT ROWID;
CREATE TABLE families (family BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE gate (paused INTEGER NOT NULL) STRICT;
INSERT INTO gate VALUES (0);
