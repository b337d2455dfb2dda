-- What each signature stands for in each stream.
SELECT stream, signature, min(namespace) AS namespace, min(workload) AS workload, min(mechanism) AS mechanism,
       max(operator) AS operator, max(coalesce(last_seen, started_at)) AS last_seen
FROM counted_runs r JOIN counted_breakages b ON r.run_id = b.run_id
GROUP BY stream, signature
