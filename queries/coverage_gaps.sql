-- The jobs whose runs are unknown because their events could not be read, and what was wrong.
WITH gaps AS (
    SELECT coalesce(job, 'local') AS job, count(*) FILTER (WHERE NOT observed) AS unknown_runs, count(*) AS runs,
           max(started_at) FILTER (WHERE observed) AS last_observed
    FROM runs GROUP BY 1
),
problems AS (
    SELECT coalesce(job, 'local') AS job, array_sort(array_agg(DISTINCT status)) AS statuses
    FROM artifacts a JOIN runs r ON a.run_id = r.run_id
    WHERE status <> 'ok' AND NOT observed GROUP BY 1
)
SELECT gaps.job, unknown_runs, runs, statuses, last_observed
FROM gaps LEFT JOIN problems ON gaps.job = problems.job
WHERE unknown_runs > 0
ORDER BY unknown_runs DESC, gaps.job
