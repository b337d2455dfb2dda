-- Which workloads lack the required-scc annotation, so that a new SCC could take them over? From each job's newest run.
-- `scc` is the one to pin. It is NULL where the workload has no pod, or SCC admission skips it.
SELECT namespace, workload, workload_kind, max(operator) AS operator, scc, count(DISTINCT r.run_id) AS jobs
FROM workloads w JOIN latest_runs r ON w.run_id = r.run_id
WHERE required_scc IS NULL AND spec IS NOT NULL
GROUP BY namespace, workload_kind, workload, scc
ORDER BY scc IS NULL, namespace, workload, workload_kind, scc
