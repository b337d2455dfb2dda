-- Wording that the grammar did not know: the rule `other`, and FailedCreate events without a denial, which have no mechanism.
SELECT mechanism, field, detail, count(DISTINCT run_id) AS runs, max(run_id) AS example_run
FROM (
    SELECT d.run_id, mechanism, field, detail
    FROM violations v JOIN denials d ON v.run_id = d.run_id AND v.denial_id = d.denial_id
    WHERE rule = 'other'
    UNION ALL
    -- Without the pod's name, so that the attempts of all workloads fall together.
    SELECT run_id, NULL, NULL, regexp_replace(message, '^.*?" is (forbidden|invalid): ', '')
    FROM events
    WHERE reason = 'FailedCreate' AND NOT has_denial
)
GROUP BY mechanism, field, detail
ORDER BY runs DESC, mechanism, field, detail
