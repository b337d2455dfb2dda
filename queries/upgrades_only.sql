-- Signatures that occur only in upgrade jobs, with the versions that those started from.
WITH hits AS (
    SELECT signature, count(DISTINCT r.run_id) AS hits,
           count(DISTINCT r.run_id) FILTER (WHERE outcome = 'blocked') AS blocked,
           array_sort(array_agg(DISTINCT coalesce(upgrade_from, 'unknown'))) AS upgraded_from
    FROM counted_breakages b JOIN runs r ON b.run_id = r.run_id
    GROUP BY signature HAVING bool_and(coalesce(upgrade, 'none') <> 'none')
),
totals AS (
    SELECT count(*) FILTER (WHERE upgrade <> 'none') AS upgrade_runs, count(*) FILTER (WHERE upgrade = 'none') AS clean_install_runs
    FROM runs WHERE observed
)
SELECT signature, blocked, hits, upgrade_runs, clean_install_runs, upgraded_from
FROM hits CROSS JOIN totals
ORDER BY blocked DESC, hits DESC, signature
