-- Each job's newest run that was read with its workloads, or else its newest run. A dump is a job of its own.
SELECT * EXCLUDE (known, judgeable, job_family, place)
FROM (SELECT *, row_number() OVER (PARTITION BY CASE WHEN job IS NULL THEN run_id ELSE job_family END
                                   ORDER BY array_has(evidence, 'workloads') DESC, started_at DESC NULLS LAST, run_id DESC) AS place
      FROM counted_runs)
WHERE place = 1
