-- Where a signature occurs and where it ran clean: by platform, feature set, architecture and upgrade.
-- @param signature=%  a LIKE pattern
WITH hits AS (
    SELECT run_id, bool_or(outcome = 'blocked') AS blocked FROM counted_breakages WHERE signature LIKE $signature GROUP BY run_id
)
SELECT platform, feature_set, architecture, upgrade, count(*) FILTER (WHERE blocked) AS blocked_runs,
       count(hits.run_id) AS affected_runs, count(*) AS observed_runs
FROM runs r LEFT JOIN hits ON r.run_id = hits.run_id
WHERE observed OR hits.run_id IS NOT NULL
GROUP BY platform, feature_set, architecture, upgrade
ORDER BY blocked_runs DESC, affected_runs DESC, platform, feature_set, architecture, upgrade
