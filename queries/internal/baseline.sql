-- How many of the selected runs showed each signature, of how many that could have.
WITH hits AS (
    SELECT signature, mode, count(DISTINCT r.run_id) AS hits, count(DISTINCT r.run_id) FILTER (WHERE NOT observed) AS unobserved,
           count(DISTINCT r.run_id) FILTER (WHERE NOT array_has(evidence, 'audit')) AS unaudited
    FROM breakages b JOIN runs r ON b.run_id = r.run_id WHERE r.run_id <> $run GROUP BY signature, mode
)
SELECT signature, mode, coalesce(hits, 0) AS hits, observed + coalesce(unobserved, 0) AS observed, audited + coalesce(unaudited, 0) AS audited
FROM (SELECT signature, mode, hits, unobserved, unaudited FROM hits UNION ALL SELECT NULL, NULL, 0, 0, 0)
CROSS JOIN (SELECT count(*) FILTER (WHERE observed) AS observed, count(*) FILTER (WHERE array_has(evidence, 'audit')) AS audited
            FROM runs WHERE run_id <> $run)
