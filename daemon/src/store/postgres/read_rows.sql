SELECT family, id, body, version, at FROM unnest(?1::bytea[], ?2::bytea[]) AS wanted (family, id) JOIN ledger USING (family, id)
