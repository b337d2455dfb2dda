-- The runs of each job on each payload. A run without a payload is a step of its own, in no stream.
SELECT stream, coalesce(payload, run_id) AS step, job_family AS job, count(*) FILTER (WHERE judgeable) AS known,
       count(*) AS runs, min(started_at) AS first_run, max(started_at) AS last_run
FROM counted_runs GROUP BY 1, 2, 3
