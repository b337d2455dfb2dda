-- Up to three example runs of each signature: the newest in which it was blocked, then the newest of the others.
WITH per_run AS (
    SELECT signature, run_id, max(CASE WHEN outcome = 'blocked' THEN 1 ELSE 0 END) AS blocked,
           coalesce(min(breakage_id) FILTER (WHERE outcome = 'blocked'), min(breakage_id)) AS breakage_id
    FROM counted_breakages GROUP BY signature, run_id
),
placed AS (
    SELECT r.run_id, breakage_id, url,
           row_number() OVER (PARTITION BY signature ORDER BY blocked DESC, started_at DESC NULLS LAST, r.run_id) AS place,
           count(*) OVER (PARTITION BY signature) AS affected_runs,
           sum(blocked) OVER (PARTITION BY signature) AS blocked_runs
    FROM counted_runs r JOIN per_run ON r.run_id = per_run.run_id
)
SELECT signature, coalesce(namespace, 'unknown') AS namespace, workload, operator, affected_runs, blocked_runs,
       p.run_id, url, outcome, summary, message, fix
FROM (SELECT * FROM placed WHERE place <= 3) p
JOIN counted_breakages b ON p.run_id = b.run_id AND p.breakage_id = b.breakage_id
JOIN explanations e ON p.run_id = e.run_id AND p.breakage_id = e.breakage_id
ORDER BY blocked_runs DESC, affected_runs DESC, signature, place
