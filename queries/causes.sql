-- The causes by the runs that they blocked.
SELECT coalesce(cause, 'too little evidence') AS cause,
       count(DISTINCT run_id) FILTER (WHERE outcome = 'blocked') AS blocked_runs,
       count(DISTINCT run_id) AS affected_runs, count(DISTINCT signature) AS signatures, min(signature) AS example
FROM counted_breakages GROUP BY 1
ORDER BY blocked_runs DESC, affected_runs DESC, cause
