-- Namespaces, operators, workloads, rules or jobs by the runs that they were blocked in. `denylens rank` runs this.
-- @param by=namespace  namespace, operator, workload, rule or job
WITH keyed AS (
    -- Only the branch that `by` names is planned. Each makes one key, because DataFusion takes a constant in a
    -- GROUP BY for a sorted column, and then groups six times as slowly.
    SELECT coalesce(namespace, 'unknown') AS key, run_id, outcome FROM counted_breakages WHERE $by = 'namespace'
    UNION ALL
    SELECT coalesce(operator, 'unattributed'), run_id, outcome FROM counted_breakages WHERE $by = 'operator'
    UNION ALL
    SELECT coalesce(namespace, 'unknown') || chr(0) || coalesce(workload, 'unknown'), run_id, outcome
    FROM counted_breakages WHERE $by = 'workload'
    UNION ALL
    SELECT rule, run_id, outcome
    FROM (SELECT unnest(rules) AS rule, cardinality(rules) AS broken, run_id, outcome FROM counted_breakages)
    -- From 4.20 nearly every SCC denial also fails restricted-v3 on host users, which says nothing beside another rule.
    WHERE $by = 'rule' AND (rule <> 'host_users' OR broken = 1)
    UNION ALL
    SELECT coalesce(job, 'local'), b.run_id, outcome
    FROM counted_runs r JOIN counted_breakages b ON r.run_id = b.run_id WHERE $by = 'job'
),
-- A run counts once for a key, however many breakages it has there.
per_run AS (
    SELECT key, run_id, bool_or(outcome = 'blocked') AS blocked, bool_or(outcome = 'healed') AS healed
    FROM keyed GROUP BY key, run_id
),
tallies AS (
    SELECT key,
           count(*) FILTER (WHERE blocked) AS blocked_runs,
           count(*) FILTER (WHERE healed) AS healed_runs,
           count(*) AS affected_runs,
           -- A run that is not observed counts only for what it shows.
           count(*) FILTER (WHERE NOT known) AS unobserved_runs,
           -- Only a block can have cost a run. One that failed beside a denial which healed had another reason.
           count(*) FILTER (WHERE result = 'failure' AND blocked) AS failed_runs,
           count(*) FILTER (WHERE result = 'failure' AND NOT blocked) AS failed_unblocked_runs,
           max(started_at) AS last_run
    FROM counted_runs r JOIN per_run p ON p.run_id = r.run_id
    GROUP BY key
),
-- A job is measured against its own runs, and any other key against all.
totals AS (
    SELECT CASE WHEN $by = 'job' THEN coalesce(job, 'local') ELSE '' END AS scope, count(*) FILTER (WHERE known) AS known_runs
    FROM counted_runs GROUP BY 1
)
SELECT CASE WHEN $by = 'workload' THEN substr(key, strpos(key, chr(0)) + 1) ELSE key END AS key,
       blocked_runs, healed_runs, affected_runs, known_runs + unobserved_runs AS observed_runs, failed_runs, last_run,
       CASE WHEN $by = 'workload' THEN split_part(key, chr(0), 1) END AS workload_namespace, failed_unblocked_runs
FROM tallies JOIN totals ON scope = CASE WHEN $by = 'job' THEN key ELSE '' END
ORDER BY blocked_runs DESC, affected_runs DESC, 1, workload_namespace
