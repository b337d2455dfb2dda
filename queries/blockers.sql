-- What is blocked in each stream's newest payload, and whether the job blocks the payload (if the release controller was ingested).
WITH newest AS (
    -- Payloads are cut in order, so the one whose runs began last is the newest.
    SELECT payload FROM (
        SELECT payload, row_number() OVER (PARTITION BY stream ORDER BY min(started_at) DESC, payload DESC) AS age
        FROM runs WHERE payload IS NOT NULL GROUP BY stream, payload
    ) WHERE age = 1
),
roles AS (
    SELECT run_id, bool_or(blocking) AS blocking_job FROM payload_jobs GROUP BY run_id
)
SELECT DISTINCT r.payload, signature, job, blocking_job, result, r.run_id
FROM counted_breakages b JOIN runs r ON b.run_id = r.run_id
JOIN newest ON r.payload = newest.payload
LEFT JOIN roles ON r.run_id = roles.run_id
WHERE outcome = 'blocked' AND reached_payload IS NOT FALSE
ORDER BY r.payload DESC, signature, job, r.run_id
