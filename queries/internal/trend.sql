-- For each day, the runs that each namespace and operator was affected and blocked in. The row of kind `all` has the day's known runs.
WITH dated AS (
    SELECT run_id, known, to_unixtime(started_at) / 86400 AS day FROM counted_runs WHERE started_at IS NOT NULL
),
keyed AS (
    SELECT 'namespace' AS kind, coalesce(namespace, 'unknown') AS key, run_id, outcome FROM counted_breakages
    UNION ALL
    SELECT 'operator', coalesce(operator, 'unattributed'), run_id, outcome FROM counted_breakages
),
per_run AS (
    SELECT kind, key, run_id, bool_or(outcome = 'blocked') AS blocked FROM keyed GROUP BY kind, key, run_id
)
SELECT kind, key, day, count(*) AS runs, count(*) FILTER (WHERE blocked) AS blocked
FROM dated JOIN per_run ON dated.run_id = per_run.run_id GROUP BY kind, key, day
UNION ALL
SELECT 'all', '', day, count(*) FILTER (WHERE known), 0 FROM dated GROUP BY day
