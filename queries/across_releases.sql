-- Is it in other releases and streams too, or only in clusters born in an older one?
-- @param signature=%  a LIKE pattern
WITH placed AS (
    SELECT run_id, observed, coalesce(stream, release, 'none') AS stream,
           coalesce(split_part(upgrade_from, '.', 1) || '.' || split_part(upgrade_from, '.', 2), 'fresh install') AS upgraded_from
    FROM runs
),
totals AS (
    SELECT stream, upgraded_from, count(*) FILTER (WHERE observed) AS known_runs FROM placed GROUP BY stream, upgraded_from
),
hits AS (
    SELECT signature, stream, upgraded_from, count(DISTINCT p.run_id) FILTER (WHERE outcome = 'blocked') AS blocked_runs,
           count(DISTINCT p.run_id) AS affected_runs, count(DISTINCT p.run_id) FILTER (WHERE NOT observed) AS unobserved_runs
    FROM counted_breakages b JOIN placed p ON b.run_id = p.run_id
    WHERE signature LIKE $signature GROUP BY signature, stream, upgraded_from
)
SELECT signature, h.stream, h.upgraded_from, blocked_runs, affected_runs, known_runs + unobserved_runs AS observed_runs
FROM hits h JOIN totals t ON h.stream = t.stream AND h.upgraded_from = t.upgraded_from
ORDER BY signature, h.stream, h.upgraded_from
