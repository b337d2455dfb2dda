-- Signatures that occur on one platform only, with how many observed runs elsewhere did not show them.
-- @param min_hits=2  leave out those seen in fewer runs
WITH hits AS (
    SELECT signature, min(platform) AS platform, count(DISTINCT r.run_id) AS hits
    FROM counted_breakages b JOIN runs r ON b.run_id = r.run_id
    WHERE platform IS NOT NULL
    GROUP BY signature HAVING min(platform) = max(platform) AND count(DISTINCT r.run_id) >= $min_hits
),
platforms AS (
    SELECT platform, count(*) AS runs_there, sum(count(*)) OVER () - count(*) AS clean_runs_elsewhere
    FROM runs WHERE observed AND platform IS NOT NULL GROUP BY platform
)
SELECT signature, hits.platform, hits, runs_there, clean_runs_elsewhere
FROM hits JOIN platforms ON hits.platform = platforms.platform
WHERE clean_runs_elsewhere > 0
ORDER BY hits DESC, signature
