-- Wording that the grammar did not know and kept as rule `other`: what to teach it next.
SELECT mechanism, field, detail, count(DISTINCT d.run_id) AS runs, max(d.run_id) AS example_run
FROM violations v JOIN denials d ON v.run_id = d.run_id AND v.denial_id = d.denial_id
WHERE rule = 'other'
GROUP BY mechanism, field, detail
ORDER BY runs DESC, mechanism, field, detail
