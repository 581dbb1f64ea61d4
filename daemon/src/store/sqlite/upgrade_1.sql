-- From version 1 to 2. Only a session with a `join` name is ever looked up by its owner.
ALTER TABLE sessions ADD COLUMN owner TEXT;
ALTER TABLE sessions ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gate ADD COLUMN paused_subjects TEXT NOT NULL DEFAULT '[]';
UPDATE sessions SET owner = (SELECT body ->> '$.opened.by' FROM chains WHERE session = id AND seq = 1)
    WHERE join_key IS NOT NULL;
UPDATE sessions SET held = 1 WHERE ended IS NULL;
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
