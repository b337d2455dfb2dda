-- Did the namespace's policy change? The first run of each job in which its enforce label differed from the run before.
-- @param namespace=%  a LIKE pattern
WITH labelled AS (
    SELECT namespace, cluster_name, job, payload, r.run_id, started_at,
           coalesce(enforce || ':' || coalesce(enforce_version, 'latest'), 'no label') AS policy
    FROM namespaces n JOIN runs r ON n.run_id = r.run_id
    WHERE job IS NOT NULL AND namespace LIKE $namespace
),
compared AS (
    SELECT *, lag(policy) OVER (PARTITION BY namespace, cluster_name, job ORDER BY started_at, run_id) AS policy_before FROM labelled
)
SELECT namespace, policy_before, policy AS policy_after, payload, count(*) AS jobs, min(run_id) AS example_run
FROM compared WHERE policy <> policy_before
GROUP BY namespace, policy_before, policy, payload
ORDER BY payload DESC, namespace, policy_before, policy_after
