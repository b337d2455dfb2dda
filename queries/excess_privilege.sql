-- Which namespaces and operators hold more privilege than their templates ask for? From each job's newest run.
-- A row without a workload is about the namespace's level. A template does not show that its image needs root, nor a
-- dump the pods that came and went, so try a tighter setting with `forecast` and in CI.
WITH latest AS (
    SELECT w.* FROM workloads w JOIN latest_runs r ON w.run_id = r.run_id WHERE array_has(evidence, 'workloads')
),
levels AS (
    -- A workload whose need is not known counts as needing everything.
    SELECT w.namespace, min(operator) AS operator,
           min(CASE enforce WHEN 'privileged' THEN 3 WHEN 'baseline' THEN 2 ELSE 1 END) AS holds,
           max(CASE least_level WHEN 'restricted' THEN 1 WHEN 'baseline' THEN 2 ELSE 3 END) AS needs
    FROM latest w JOIN namespaces n ON w.run_id = n.run_id AND w.cluster_name = n.cluster_name AND w.namespace = n.namespace
    GROUP BY w.namespace
),
excess AS (
    SELECT operator, namespace, CAST(NULL AS VARCHAR) AS workload, 'level' AS privilege,
           CASE holds WHEN 3 THEN 'privileged' ELSE 'baseline' END AS holds,
           CASE needs WHEN 1 THEN 'restricted' ELSE 'baseline' END AS needs
    FROM levels WHERE holds > needs
    UNION ALL
    SELECT min(operator), namespace, workload, 'scc', min(scc), min(least_scc)
    FROM latest WHERE scc IS NOT NULL
    GROUP BY namespace, workload
    -- Only where every job agrees. SCCs form no chain, so only its two ends are compared.
    HAVING min(scc) = max(scc) AND min(least_scc) = max(least_scc) AND min(scc) <> min(least_scc)
       AND min(scc) NOT LIKE 'restricted-v%' AND (min(least_scc) LIKE 'restricted-v%' OR min(scc) = 'privileged')
)
SELECT coalesce(operator, 'unattributed') AS operator, namespace, workload, privilege, holds, needs
FROM excess
ORDER BY operator, namespace, workload NULLS FIRST
