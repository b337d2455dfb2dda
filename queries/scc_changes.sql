-- Did a workload move to another SCC, with or without a denial? It compares each job's runs that have workloads.
WITH compared AS (
    SELECT namespace, workload_kind, workload, operator, job_family, r.run_id, started_at, scc AS to_scc,
           lag(scc) OVER (PARTITION BY job_family, cluster_name, namespace, workload_kind, workload
                          ORDER BY started_at, r.run_id) AS from_scc
    FROM workloads w JOIN counted_runs r ON w.run_id = r.run_id
    WHERE job IS NOT NULL AND scc IS NOT NULL
)
SELECT namespace, workload, from_scc, to_scc, workload_kind, max(operator) AS operator,
       count(DISTINCT job_family) AS jobs, min(started_at) AS first_seen, min(run_id) AS example_run
FROM compared WHERE from_scc <> to_scc
GROUP BY namespace, workload_kind, workload, from_scc, to_scc
ORDER BY first_seen DESC, namespace, workload, workload_kind, from_scc, to_scc
