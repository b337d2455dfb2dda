-- What the store holds of each release.
SELECT release, count(*) AS runs, min(started_at) AS first_run, max(started_at) AS last_run
FROM runs GROUP BY release
