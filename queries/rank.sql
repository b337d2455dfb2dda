-- Namespaces, operators, workloads, rules or jobs by the runs that they were blocked in. `denylens rank` runs this.
-- @param by=namespace  namespace, operator, workload, rule or job
WITH keyed AS (
    -- Only the branch that `by` names is planned.
    SELECT coalesce(namespace, 'unknown') AS key, '' AS namespace, run_id, outcome FROM counted_breakages WHERE $by = 'namespace'
    UNION ALL
    SELECT coalesce(operator, 'unattributed'), '', run_id, outcome FROM counted_breakages WHERE $by = 'operator'
    UNION ALL
    SELECT coalesce(workload, 'unknown'), coalesce(namespace, 'unknown'), run_id, outcome FROM counted_breakages WHERE $by = 'workload'
    UNION ALL
    SELECT rule, '', run_id, outcome
    FROM (SELECT unnest(rules) AS rule, cardinality(rules) AS broken, run_id, outcome FROM counted_breakages WHERE $by = 'rule')
    -- From 4.20 nearly every SCC denial also fails restricted-v3 on host users, which says nothing beside another rule.
    WHERE rule <> 'host_users' OR broken = 1
    UNION ALL
    SELECT '', '', run_id, outcome FROM counted_breakages WHERE $by = 'job'
),
-- A run counts once for a key, however many breakages it has there.
per_run AS (
    SELECT key, namespace, run_id, bool_or(outcome = 'blocked') AS blocked, bool_or(outcome = 'healed') AS healed
    FROM keyed GROUP BY key, namespace, run_id
),
scoped_runs AS (
    SELECT *, CASE WHEN $by = 'job' THEN coalesce(job, 'local') ELSE '' END AS scope FROM counted_runs
),
tallies AS (
    SELECT p.key, p.namespace, r.scope,
           count(*) FILTER (WHERE blocked) AS blocked_runs,
           count(*) FILTER (WHERE healed) AS healed_runs,
           count(*) AS affected_runs,
           -- A run that is not observed counts only for what it shows.
           count(*) FILTER (WHERE NOT known) AS unobserved_runs,
           count(*) FILTER (WHERE result = 'failure') AS failed_runs,
           max(started_at) AS last_run
    FROM scoped_runs r JOIN per_run p ON p.run_id = r.run_id
    GROUP BY p.key, p.namespace, r.scope
),
totals AS (
    SELECT scope, count(*) FILTER (WHERE known) AS known_runs FROM scoped_runs GROUP BY scope
)
SELECT t.key || t.scope AS key, blocked_runs, healed_runs, affected_runs, known_runs + unobserved_runs AS observed_runs,
       failed_runs, last_run, nullif(namespace, '') AS workload_namespace
FROM tallies t JOIN totals ON t.scope = totals.scope
ORDER BY blocked_runs DESC, affected_runs DESC, 1, workload_namespace
