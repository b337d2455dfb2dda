-- The runs in which each signature was seen, for each job on each payload. A run counts once, at its worst outcome.
WITH per_run AS (
    SELECT run_id, signature, max(CASE outcome WHEN 'blocked' THEN 2 WHEN 'unknown' THEN 1 ELSE 0 END) AS worst
    FROM counted_breakages GROUP BY run_id, signature
)
SELECT coalesce(payload, r.run_id) AS step, job_family AS job, signature, count(*) AS seen,
       count(*) FILTER (WHERE worst = 2) AS blocked, count(*) FILTER (WHERE worst = 1) AS undecided,
       count(*) FILTER (WHERE NOT judgeable) AS in_unknown_runs
FROM counted_runs r JOIN per_run ON r.run_id = per_run.run_id
-- An upgrade that never reached its payload says nothing about it, even where it shows a block.
WHERE payload IS NULL OR reached_payload IS NOT FALSE
GROUP BY 1, 2, 3
