-- What is better or worse in one release than in another? Each signature's runs in both, the greatest rise first.
-- @param old=previous  a release such as 4.19, or the stored one before the new one
-- @param new=newest  a release such as 4.20, or the newest stored one
WITH releases AS (
    SELECT release, count(*) FILTER (WHERE known) AS known_runs,
           try_cast(split_part(release, '.', 1) AS BIGINT) * 1000 + try_cast(split_part(release, '.', 2) AS BIGINT) AS number
    FROM counted_runs WHERE release IS NOT NULL GROUP BY release
),
pair AS (
    SELECT o.release AS old_release, o.known_runs AS old_known, n.release AS new_release, n.known_runs AS new_known
    FROM releases o CROSS JOIN releases n
    WHERE (n.release = $new OR $new = 'newest') AND (o.release = $old OR $old = 'previous' AND o.number < n.number)
    ORDER BY n.number DESC NULLS LAST, o.number DESC NULLS LAST LIMIT 1
),
hits AS (
    SELECT signature, release, known, bool_or(outcome = 'blocked') AS blocked
    FROM counted_runs r JOIN counted_breakages b ON r.run_id = b.run_id
    GROUP BY signature, release, known, r.run_id
),
compared AS (
    -- A run that is not observed counts only for what it shows.
    SELECT signature, old_release,
           count(*) FILTER (WHERE release = old_release AND blocked) AS old_blocked,
           count(*) FILTER (WHERE release = old_release) AS old_affected,
           old_known + count(*) FILTER (WHERE release = old_release AND NOT known) AS old_observed,
           new_release,
           count(*) FILTER (WHERE release = new_release AND blocked) AS new_blocked,
           count(*) FILTER (WHERE release = new_release) AS new_affected,
           new_known + count(*) FILTER (WHERE release = new_release AND NOT known) AS new_observed
    FROM pair CROSS JOIN hits WHERE release = old_release OR release = new_release
    GROUP BY signature, old_release, old_known, new_release, new_known
)
SELECT * FROM compared
ORDER BY 1.0 * new_blocked / nullif(new_observed, 0) - 1.0 * old_blocked / nullif(old_observed, 0) DESC NULLS LAST,
         1.0 * new_affected / nullif(new_observed, 0) - 1.0 * old_affected / nullif(old_observed, 0) DESC NULLS LAST, signature
