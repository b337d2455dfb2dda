-- The outcomes that each namespace had on each payload.
SELECT DISTINCT payload, coalesce(namespace, 'unknown') AS namespace, outcome
FROM runs r JOIN counted_breakages b ON r.run_id = b.run_id
