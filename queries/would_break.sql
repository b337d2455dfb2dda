-- What would break if a level were enforced: the workloads with warn or audit findings at that level.
-- @param level=restricted  restricted or baseline
WITH findings AS (
    SELECT DISTINCT run_id, mode, signature, coalesce(operator, 'unattributed') AS operator, rule
    FROM (SELECT run_id, mode, signature, operator, unnest(rules) AS rule
          FROM run_denials
          -- What fails baseline fails restricted too.
          WHERE mechanism = 'psa' AND mode <> 'enforce' AND (level = $level OR level = 'baseline'))
),
tallies AS (
    SELECT signature, operator, array_sort(array_agg(DISTINCT rule)) AS rules, count(DISTINCT run_id) AS runs,
           count(DISTINCT run_id) FILTER (WHERE mode = 'audit') AS audit_hits
    FROM findings GROUP BY signature, operator
)
-- Audit findings can only show in runs whose audit logs were read: see `ingest --with audit`.
SELECT tallies.*, audited_runs
FROM tallies CROSS JOIN (SELECT count(*) AS audited_runs FROM runs WHERE array_has(evidence, 'audit'))
ORDER BY runs DESC, signature, operator
