-- How far the selected runs can be trusted.
SELECT runs, observed_runs, newest_run, unparsed_denials, undecided_breakages, expected_breakages, warned_breakages
FROM (SELECT count(*) AS runs, count(*) FILTER (WHERE known) AS observed_runs, max(started_at) AS newest_run FROM counted_runs)
CROSS JOIN (SELECT count(*) AS unparsed_denials FROM denials WHERE array_has(rules, 'other'))
CROSS JOIN (SELECT count(*) AS undecided_breakages FROM counted_breakages WHERE outcome = 'unknown')
CROSS JOIN (SELECT count(*) FILTER (WHERE outcome = 'expected') AS expected_breakages,
                   count(*) FILTER (WHERE outcome = 'warned') AS warned_breakages FROM breakages)
