-- The known runs of each job on each payload. A run without a payload is a step of its own.
SELECT coalesce(payload, run_id) AS step, job_family AS job, count(*) FILTER (WHERE judgeable) AS known_runs
FROM counted_runs GROUP BY 1, 2
