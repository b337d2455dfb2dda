-- One incident or twenty? The payloads in which namespaces were blocked for the first time.
WITH onsets AS (
    SELECT stream, coalesce(namespace, 'unknown') AS namespace, min(payload) AS payload
    FROM counted_breakages b JOIN runs r ON b.run_id = r.run_id
    WHERE outcome = 'blocked' AND payload IS NOT NULL AND reached_payload IS NOT FALSE GROUP BY 1, 2
)
SELECT payload, count(*) AS started, array_sort(array_agg(namespace)) AS namespaces
FROM onsets GROUP BY payload
ORDER BY started DESC, payload DESC
