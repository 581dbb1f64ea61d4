WITH batch AS (
    SELECT (SELECT coalesce(max(position), 0) FROM events) + number AS position, *
    FROM unnest(?1::text[], ?2::bigint[], ?3::bigint[], ?4::text[], ?5::bytea[], ?6::bytea[], ?7::bytea[])
        WITH ORDINALITY AS given (session, seq, at, body, hash, salt, content, number)
), kept AS (
    INSERT INTO payloads SELECT position, salt, content FROM batch WHERE content IS NOT NULL
), added AS (
    INSERT INTO events SELECT position, session, seq, at, body, hash FROM batch
)
SELECT max(position) FROM batch
