-- The runs behind a finding's grid and links.
SELECT r.run_id, url, job_family AS job, payload, platform, architecture, feature_set, upgrade, judgeable AS known,
       payload IS NULL OR reached_payload IS NOT FALSE AS tested_payload, coalesce(blocking, false) AS blocking
FROM counted_runs r LEFT JOIN (SELECT run_id, bool_or(blocking) AS blocking FROM payload_jobs GROUP BY run_id) j ON r.run_id = j.run_id
