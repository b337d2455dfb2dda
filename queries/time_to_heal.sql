-- How long the workloads that healed went without their pod, slowest first.
-- @param signature=%  a LIKE pattern
WITH waits AS (
    SELECT signature, CAST(to_unixtime(healed_at) - to_unixtime(first_seen) AS DOUBLE) AS seconds
    FROM counted_breakages
    WHERE outcome = 'healed' AND healed_at IS NOT NULL AND first_seen IS NOT NULL AND signature LIKE $signature
)
SELECT signature, count(*) AS healed, median(seconds) AS median_seconds, max(seconds) AS longest_seconds
FROM waits GROUP BY signature
ORDER BY longest_seconds DESC, signature
