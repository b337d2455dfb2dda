//! The row of a run.

use crate::model::record::record;
use crate::model::{ArtifactKind, JobType, KeptEvents, Time};

record! {
    /// One finished CI run, or one local dump.
    Run {
        /// The Prow build id, `JOB/ID` for the small counters of old runs, or `local-` and a hash of a dump's content.
        run_id: String,
        /// The Prow job. NULL for a dump.
        job: Option<String>,
        /// The run's Prow page, or the path that a dump was read from.
        url: Option<String>,
        /// `periodic`, `postsubmit`, `presubmit`, `batch`, `rehearsal`, `payload_test` or `local`.
        job_type: JobType,
        /// When the run started. For a dump, the time of its oldest event or denial.
        started_at: Option<Time>,
        /// When the run finished.
        finished_at: Option<Time>,
        /// `success`, `failure`, `aborted` or `error`.
        result: Option<String>,
        /// The events of each cluster were read to their end and were not empty. Otherwise the run is unknown, not clean.
        observed: bool,
        /// The kinds of artifact read whole: `audit`, `events`, `intervals`, `junit`, `logs`, `must-gather`, `objects`, `workloads`.
        evidence: Vec<ArtifactKind>,
        /// The time of the oldest event. Denials before it have expired.
        events_from: Option<Time>,
        /// The release under test, such as `4.20`.
        release: Option<String>,
        /// The payload's stream, such as `4.20.0-0.nightly`.
        stream: Option<String>,
        /// The payload under test; for an upgrade, the target. NULL for a version that the job built itself.
        payload: Option<String>,
        /// The version that an upgrade started from.
        upgrade_from: Option<String>,
        /// `aws`, `gcp`, `metal` and so on, from the cluster's Infrastructure object, or else from the job.
        platform: Option<String>,
        /// `amd64`, `arm64`, `ppc64le`, `s390x` or `multi`.
        architecture: Option<String>,
        /// `ovn`, `sdn`, `cilium` and so on, from the cluster's Network object, or else from the job.
        network: Option<String>,
        /// `none`, `micro`, `minor`, `major` or `multi`.
        upgrade: Option<String>,
        /// `default` or `techpreview`.
        feature_set: Option<String>,
        /// `ha`, `single`, `compact`, `external`, `microshift`, `two-node-arbiter` or `two-node-fencing`.
        topology: Option<String>,
        /// `org/repo#N`, for a run of unmerged code.
        pull_request: Option<String>,
        /// False if an upgrade job ended before the cluster began to install the payload. NULL if that is not known.
        reached_payload: Option<bool>,
        /// The version of the reader that made these rows. Tables and columns that came later are not filled for the run.
        reader_version: i64,
        /// The `--with` kinds that were looked for in the run's bucket. Empty for a run that was read from disk.
        read_with: Vec<ArtifactKind>,
        /// What `ingest --events` was: `breakages`, `warnings` or `all`.
        kept_events: KeptEvents,
    }
}
