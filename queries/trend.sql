-- Is it getting better? The blocked and affected runs of each day; choose whose with --namespace or --operator.
-- @param period=day  day, week or month
WITH hits AS (
    SELECT run_id, bool_or(outcome = 'blocked') AS blocked FROM counted_breakages GROUP BY run_id
),
periods AS (
    -- A run that is not observed counts only for what it shows.
    SELECT CAST(date_trunc($period, started_at) AS DATE) AS start, count(*) FILTER (WHERE blocked) AS blocked_runs,
           count(hits.run_id) AS affected_runs, count(*) FILTER (WHERE known OR hits.run_id IS NOT NULL) AS observed_runs,
           count(*) AS runs
    FROM counted_runs r LEFT JOIN hits ON r.run_id = hits.run_id
    WHERE started_at IS NOT NULL GROUP BY 1
)
SELECT start, blocked_runs, affected_runs, observed_runs, runs - observed_runs AS unknown_runs,
       round(100.0 * blocked_runs / nullif(observed_runs, 0), 1) AS blocked_percent,
       round(100.0 * affected_runs / nullif(observed_runs, 0), 1) AS affected_percent
FROM periods ORDER BY start
