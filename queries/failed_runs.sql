-- Each job's failed runs with a blocked workload, without one, and unknown; and the runs that passed despite one.
WITH outcomes AS (
    SELECT run_id, bool_or(outcome = 'blocked') AS blocked, bool_or(outcome = 'unknown') AS undecided
    FROM counted_breakages GROUP BY run_id
),
judged AS (
    -- A denial whose outcome is not known may have been a blocker.
    SELECT job, result, coalesce(blocked, false) AS blocked, observed AND undecided IS NOT TRUE AS known
    FROM runs r LEFT JOIN outcomes o ON r.run_id = o.run_id
    WHERE job IS NOT NULL
)
SELECT job, count(*) AS runs,
       count(*) FILTER (WHERE result = 'failure' AND blocked) AS failed_with_blocker,
       count(*) FILTER (WHERE result = 'failure' AND NOT blocked AND known) AS failed_without,
       count(*) FILTER (WHERE result = 'failure' AND NOT blocked AND NOT known) AS failed_unknown,
       count(*) FILTER (WHERE result = 'success' AND blocked) AS passed_despite
FROM judged GROUP BY job
ORDER BY failed_with_blocker DESC, job
