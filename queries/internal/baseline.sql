-- How many of the selected runs showed each signature and were blocked by it, of how many that could have.
-- The row without a signature stands for those that no run showed.
WITH per_run AS (
    SELECT signature, mode, run_id, bool_or(outcome = 'blocked') AS blocked FROM breakages GROUP BY signature, mode, run_id
),
hits AS (
    SELECT signature, mode, count(*) AS hits, count(*) FILTER (WHERE blocked) AS blocked,
           count(*) FILTER (WHERE NOT observed) AS unobserved,
           count(*) FILTER (WHERE NOT array_has(evidence, 'audit')) AS unaudited
    FROM runs r JOIN per_run ON r.run_id = per_run.run_id WHERE r.run_id <> $run GROUP BY signature, mode
)
SELECT signature, mode, hits, blocked, observed + unobserved AS observed, audited + unaudited AS audited
FROM (SELECT signature, mode, hits, blocked, unobserved, unaudited FROM hits UNION ALL SELECT NULL, NULL, 0, 0, 0, 0)
CROSS JOIN (SELECT count(*) FILTER (WHERE observed) AS observed, count(*) FILTER (WHERE array_has(evidence, 'audit')) AS audited
            FROM runs WHERE run_id <> $run)
