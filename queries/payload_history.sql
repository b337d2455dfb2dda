-- A signature payload by payload, with the payloads that no observed run tested.
-- @param signature=%  a LIKE pattern
WITH hits AS (
    SELECT run_id, bool_or(outcome = 'blocked') AS blocked FROM counted_breakages WHERE signature LIKE $signature GROUP BY run_id
),
tested AS (
    SELECT payload, count(*) FILTER (WHERE blocked) AS blocked_runs, count(hits.run_id) AS affected_runs,
           count(*) FILTER (WHERE observed OR hits.run_id IS NOT NULL) AS observed_runs
    FROM runs r LEFT JOIN hits ON r.run_id = hits.run_id
    WHERE payload IS NOT NULL AND reached_payload IS NOT FALSE GROUP BY payload
)
SELECT coalesce(t.payload, p.payload) AS tag, phase, coalesce(blocked_runs, 0) AS blocked_runs,
       coalesce(affected_runs, 0) AS affected_runs, coalesce(observed_runs, 0) AS observed_runs
FROM tested t FULL JOIN payloads p ON t.payload = p.payload
ORDER BY tag DESC
