ref:
  as: denylens-explain
  # The image that the Containerfile builds, among the job's base_images.
  from: denylens
  commands: denylens-explain-commands.sh
  timeout: 10m0s
  resources:
    requests:
      cpu: 200m
      memory: 256Mi
  env:
  - name: DENYLENS_BUCKET
    default: test-platform-results-public
    documentation: The bucket that the job uploads its artifacts to.
  - name: DENYLENS_GATE
    default: "false"
    documentation: If true, the step fails unless the job's artifacts show that pod security blocked no workload.
  documentation: |-
    Says which workloads pod security refused in this job, whether each was blocked or healed, and how to fix it.
    Put it after the workflow's own post steps, which gather the artifacts. It writes denylens.txt.
