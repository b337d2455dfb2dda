-- Each job's failed runs with a blocked workload, without one, and unknown; and the runs that passed despite one.
WITH judged AS (
    SELECT job, result, observed, b.run_id IS NOT NULL AS blocked
    FROM runs r LEFT JOIN (SELECT DISTINCT run_id FROM counted_breakages WHERE outcome = 'blocked') b ON r.run_id = b.run_id
    WHERE job IS NOT NULL
)
SELECT job, count(*) AS runs,
       count(*) FILTER (WHERE result = 'failure' AND blocked) AS failed_with_blocker,
       count(*) FILTER (WHERE result = 'failure' AND NOT blocked AND observed) AS failed_without,
       count(*) FILTER (WHERE result = 'failure' AND NOT blocked AND NOT observed) AS failed_unknown,
       count(*) FILTER (WHERE result = 'success' AND blocked) AS passed_despite
FROM judged GROUP BY job
ORDER BY failed_with_blocker DESC, job
