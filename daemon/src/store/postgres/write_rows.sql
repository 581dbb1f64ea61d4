-- A version of 0 replaces any. A row that has changed since it was read gets a null, which fails the transaction.
INSERT INTO ledger (family, id, version, at, body)
SELECT * FROM unnest(?1::bytea[], ?2::bytea[], ?3::bigint[], ?4::bigint[], ?5::text[])
ON CONFLICT (family, id) DO UPDATE SET at = excluded.at, body = excluded.body,
    version = CASE WHEN excluded.version IN (0, ledger.version + 1) THEN ledger.version + 1 END
