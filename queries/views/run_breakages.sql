-- Each breakage with the columns of its run.
SELECT b.*, r.job, r.url, r.job_type, r.started_at, r.result, r.observed, r.release, r.stream, r.payload,
       r.upgrade_from, r.platform, r.architecture, r.network, r.upgrade, r.feature_set, r.topology, r.pull_request
FROM breakages b JOIN runs r ON b.run_id = r.run_id
