SELECT count(CASE WHEN alone = 1 THEN pg_advisory_xact_lock(name) ELSE pg_advisory_xact_lock_shared(name) END::text)
FROM unnest(?1::bigint[], ?2::bigint[]) AS wanted (name, alone)
