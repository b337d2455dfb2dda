-- The namespaces of the selected runs, and whether a known run had them.
SELECT namespace, bool_or(known) AS was_read
FROM counted_runs r JOIN namespaces n ON r.run_id = n.run_id
GROUP BY namespace
