-- The jobs that block a payload and have no observed run on it.
SELECT j.payload, name
FROM payload_jobs j LEFT JOIN runs r ON j.run_id = r.run_id
WHERE blocking GROUP BY j.payload, name HAVING NOT bool_or(coalesce(observed, false))
