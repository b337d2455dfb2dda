-- Each breakage with its explanation and its run.
SELECT b.*, e.summary, e.evidence, e.missing_evidence, e.fix, e.least_level, e.least_level_exact, e.least_scc,
       e.least_scc_exact, e.artifact, e.line, e.message
FROM run_breakages b JOIN explanations e ON b.run_id = e.run_id AND b.breakage_id = e.breakage_id
