-- For each day, the runs that each namespace or operator was affected and blocked in. The row without a key has the day's known runs.
WITH dated AS (
    SELECT run_id, known, to_unixtime(started_at) / 86400 AS day FROM counted_runs WHERE started_at IS NOT NULL
),
per_run AS (
    SELECT CASE WHEN $by = 'namespace' THEN coalesce(namespace, 'unknown') ELSE coalesce(operator, 'unattributed') END AS key,
           run_id, bool_or(outcome = 'blocked') AS blocked
    FROM counted_breakages GROUP BY 1, 2
)
SELECT key, day, count(*) AS runs, count(*) FILTER (WHERE blocked) AS blocked, count(*) FILTER (WHERE NOT known) AS unknown
FROM dated JOIN per_run ON dated.run_id = per_run.run_id GROUP BY key, day
UNION ALL
SELECT NULL, day, count(*) FILTER (WHERE known), 0, 0 FROM dated GROUP BY day
