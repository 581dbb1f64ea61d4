-- The record. `position` orders all events, `seq` counts those of one session from 1, and `hash` chains them.
-- Events that belong to no session have the session 'gate'.
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    session  TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    body     TEXT NOT NULL,
    hash     BLOB NOT NULL
) STRICT;

-- The events up to `gate.events_indexed`, by session. SQLite's own index would cost a page for every call.
CREATE TABLE events_index (
    session  TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER unindex_event AFTER DELETE ON events BEGIN
    DELETE FROM events_index WHERE session = old.session AND seq = old.seq;
END;

-- All events, to be looked up by session.
CREATE VIEW chains AS
    SELECT position, session, seq, at, body, hash FROM events_index CROSS JOIN events USING (position, session, seq)
    UNION ALL SELECT * FROM events WHERE position > (SELECT events_indexed FROM gate);

-- An event's arguments or result. The event holds their salted digest. If they hold a secret, `salt` is null and
-- `body` is a blob in which both are encrypted.
CREATE TABLE payloads (
    position INTEGER PRIMARY KEY,
    salt     BLOB,
    body     ANY NOT NULL
) STRICT;

-- A large result, by its digest. Its `body` in `payloads` is then 0xff, that digest, and the key to its pieces. They are
-- loose until an event takes them.
CREATE TABLE pieces (
    payload BLOB NOT NULL,
    number  INTEGER NOT NULL,
    body    BLOB NOT NULL,
    UNIQUE (payload, number)
) STRICT;
CREATE TABLE loose_pieces (payload BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TRIGGER delete_pieces AFTER DELETE ON payloads WHEN typeof(old.body) = 'blob' AND old.salt IS NOT NULL BEGIN
    DELETE FROM pieces WHERE payload = substr(old.body, 2, 32);
END;

-- An index of the record. `view` is a session's tree of agents as it last ended, `owner` the name of the key that
-- opened it, and `held` whether a call may be held in it.
CREATE TABLE sessions (
    id       TEXT PRIMARY KEY,
    opened   INTEGER NOT NULL,
    join_key BLOB,
    ended    INTEGER,
    view     TEXT,
    erased   INTEGER NOT NULL DEFAULT 0,
    owner    TEXT,
    held     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended, opened);
CREATE INDEX sessions_to_erase ON sessions (ended) WHERE erased = 0;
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

-- State that outlives sessions. `at` is when a row was last written.
CREATE TABLE ledger (
    number  INTEGER PRIMARY KEY,
    family  BLOB NOT NULL,
    id      BLOB NOT NULL,
    version INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    body    TEXT NOT NULL
) STRICT;

-- The rows up to `gate.ledger_indexed`, and some later ones. The daemon keeps the others' numbers in memory.
CREATE TABLE ledger_index (
    family BLOB NOT NULL,
    id     BLOB NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (family, id)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER unindex_row AFTER DELETE ON ledger BEGIN
    DELETE FROM ledger_index WHERE family = old.family AND id = old.id;
END;

-- A family is `current` while the policy in force uses it. The rows of the others stay, since the record may no longer
-- be able to make them again. A row counts for `memory` microseconds after it was written, or else for ever.
CREATE TABLE families (
    family  BLOB PRIMARY KEY,
    current INTEGER NOT NULL,
    memory  INTEGER
) STRICT, WITHOUT ROWID;

-- Whether every session is paused, and whether retention has ever erased or pruned one. `secrets_key` is the id of
-- the key that the record depends on, once a policy with secrets has been in force. `policy` is the hash of the one
-- in force. `paused_subjects` is a JSON list.
CREATE TABLE gate (
    paused          INTEGER NOT NULL DEFAULT 0,
    erased          INTEGER NOT NULL DEFAULT 0,
    pruned          INTEGER NOT NULL DEFAULT 0,
    secrets_key     BLOB,
    policy          BLOB,
    events_indexed  INTEGER NOT NULL DEFAULT 0,
    ledger_indexed  INTEGER NOT NULL DEFAULT 0,
    paused_subjects TEXT NOT NULL DEFAULT '[]'
) STRICT;
INSERT INTO gate DEFAULT VALUES;
