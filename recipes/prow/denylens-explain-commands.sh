#!/usr/bin/env bash
# Explains the denials of this job, from the artifacts that its earlier steps have uploaded.
set -euo pipefail
case $JOB_TYPE in
presubmit)
    folder=pr-logs/pull/${REPO_OWNER}_$REPO_NAME/$PULL_NUMBER
    # The runs of Prow's default repository have no folder for it.
    folder=${folder/\/openshift_origin\//\/}
    ;;
batch) folder=pr-logs/pull/batch ;;
*) folder=logs ;;
esac

status=0
# It ends before the step's own timeout, which would fail the job.
timeout 8m denylens explain --unfinished --gate "gs://$DENYLENS_BUCKET/$folder/$JOB_NAME/$BUILD_ID" 2>&1 |
    tee "$ARTIFACT_DIR/denylens.txt" || status=$?
# Unless it is asked to gate, a report must not fail the job that it is about.
[ "$DENYLENS_GATE" != true ] || exit "$status"
