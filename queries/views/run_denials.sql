-- Each denial with its breakage's signature, outcome, operator and cause, and the columns of its run.
SELECT d.*, b.signature, b.outcome, b.operator, b.cause, b.job, b.url, b.job_type, b.started_at, b.result, b.release,
       b.stream, b.payload, b.platform, b.architecture, b.network, b.upgrade, b.feature_set, b.topology, b.pull_request
FROM denials d JOIN run_breakages b ON d.run_id = b.run_id AND d.breakage_id = b.breakage_id
