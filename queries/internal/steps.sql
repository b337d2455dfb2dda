-- Each payload of each stream. The runs without one share a row, unless $without_payload makes each a step of its own.
SELECT stream, coalesce(payload, CASE WHEN $without_payload = 'apart' THEN run_id END) AS step, count(*) AS runs,
       min(run_id) AS least_run_id, min(started_at) AS first_run, max(started_at) AS last_run
FROM runs GROUP BY 1, 2
