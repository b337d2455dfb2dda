//! The rows of the store's tables. Saved SQL depends on these columns: add to them, never rename or remove.

use super::record::record;
use super::{
    ArtifactKind, ArtifactStatus, Cause, JobType, KeptEvents, Level, Mechanism, Mode, Outcome, OwnerKind, Rule, Time,
};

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
        /// The kinds of artifact read whole: `audit`, `events`, `intervals`, `junit`, `logs`, `must-gather`, `objects`.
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
        /// `aws`, `gcp`, `metal` and so on, from the job's name.
        platform: Option<String>,
        /// `amd64`, `arm64`, `ppc64le`, `s390x` or `multi`.
        architecture: Option<String>,
        /// `ovn`, `sdn` or `cilium`.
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
        /// The version of the reader that made these rows.
        reader_version: i64,
        /// The `--with` kinds that were looked for. A local run has them all.
        read_with: Vec<ArtifactKind>,
        /// What `ingest --events` was: `breakages`, `warnings` or `all`.
        kept_events: KeptEvents,
    }

    /// All denials of one top-level workload by one mechanism and mode in one run. This is what gets counted.
    Breakage {
        /// The run.
        run_id: String,
        /// Unique within the run.
        breakage_id: String,
        /// `main` in a run with one cluster, otherwise `management` or the hosted cluster's or test's name.
        cluster_name: String,
        /// `namespace/workload/mechanism`: the same breakage across runs. A part that is not known reads `unknown`.
        signature: String,
        /// The namespace, with generated suffixes folded: `e2e-test-scc-*`.
        namespace: Option<String>,
        /// `Deployment`, `DaemonSet`, `CronJob`, `Pod` and so on.
        workload_kind: Option<String>,
        /// The top-level workload, without generated suffixes.
        workload: Option<String>,
        /// `psa`, `scc`, `psp`, `kubelet`, `webhook`, `policy`, `quota` or `service_account`.
        mechanism: Mechanism,
        /// `enforce`, `warn` or `audit`.
        mode: Mode,
        /// The broken rules, sorted.
        rules: Vec<Rule>,
        /// `blocked`, `healed`, `unknown`, `warned` or `expected`.
        outcome: Outcome,
        /// The evidence that decided the outcome.
        outcome_basis: String,
        /// The ClusterOperator or OLM package that owns the workload.
        operator: Option<String>,
        /// The evidence that decided the operator.
        operator_basis: Option<String>,
        /// Why it happened. NULL where the artifacts say too little.
        cause: Option<Cause>,
        /// How often the pod was refused, at least. It measures retries, not harm. NULL if only conditions show it.
        attempts: Option<i64>,
        /// The first refusal.
        first_seen: Option<Time>,
        /// The last refusal.
        last_seen: Option<Time>,
        /// When the workload got its pod.
        healed_at: Option<Time>,
        /// `platform`, `olm`, `test` or `ci_addon`.
        owner_kind: Option<OwnerKind>,
        /// The payload image whose digest is in the workload's pod template.
        component: Option<String>,
        /// That image's repository, as `org/name`.
        repo: Option<String>,
        /// The service account of the workload's pods.
        service_account: Option<String>,
    }

    /// One breakage in words: what was refused, why, and what to do.
    Explanation {
        /// The run.
        run_id: String,
        /// The breakage.
        breakage_id: String,
        /// What was refused and why, in a sentence or two.
        summary: String,
        /// The facts that decided the cause.
        evidence: Vec<String>,
        /// The facts that would have helped and were not in the artifacts.
        missing_evidence: Vec<String>,
        /// What to do, smallest privilege first. Indented lines are shell commands.
        fix: String,
        /// The strictest Pod Security level that would admit the pod.
        least_level: Option<Level>,
        /// False if `least_level` is only a lower bound.
        least_level_exact: bool,
        /// The least powerful default SCC that would admit the pod.
        least_scc: Option<String>,
        /// False if `least_scc` is only a lower bound.
        least_scc_exact: bool,
        /// The artifact with the best sighting.
        artifact: String,
        /// The line of that artifact where the sighting's record starts, for text files.
        line: Option<i64>,
        /// The message of that sighting, cut at 2,000 characters.
        message: String,
    }

    /// One sighting of a refusal in one artifact. Identical lines of one log are one row.
    Denial {
        /// The run.
        run_id: String,
        /// Unique within the run.
        denial_id: String,
        /// The breakage that it belongs to.
        breakage_id: String,
        /// The cluster.
        cluster_name: String,
        /// The artifact's path within the run. `!` separates an archive from its member.
        artifact: String,
        /// The namespace as seen.
        namespace: Option<String>,
        /// The kind of the top-level workload.
        workload_kind: Option<String>,
        /// The top-level workload.
        workload: Option<String>,
        /// The pod's name, or its prefix where that is all the message gives.
        pod: Option<String>,
        /// What refused it.
        mechanism: Mechanism,
        /// `enforce`, `warn` or `audit`.
        mode: Mode,
        /// The Pod Security level that was applied.
        level: Option<Level>,
        /// The version that the level is pinned to: `latest` or `v1.24`.
        level_version: Option<String>,
        /// The webhook, policy, quota or service account.
        denied_by: Option<String>,
        /// The broken rules, sorted.
        rules: Vec<Rule>,
        /// The count of this sighting. Never sum it: artifacts repeat each other. NULL for a condition.
        attempts: Option<i64>,
        /// The first time of this sighting.
        first_seen: Option<Time>,
        /// The last time of this sighting.
        last_seen: Option<Time>,
        /// The message was cut off.
        truncated: bool,
        /// The denial's text alone.
        message: String,
    }

    /// One broken rule of a denial, for one container or field.
    Violation {
        /// The run.
        run_id: String,
        /// The denial.
        denial_id: String,
        /// The rule; `other` for wording that the grammar does not know.
        rule: Rule,
        /// The container's name, where the message gives it.
        container: Option<String>,
        /// The SCC that objected.
        provider: Option<String>,
        /// The field of the pod.
        field: Option<String>,
        /// The value or values that were refused.
        value: Option<String>,
        /// The message's own words.
        detail: Option<String>,
        /// The message did not name `provider` here; it was the only usable SCC named nearby.
        provider_inferred: bool,
    }

    /// One condition of the ClusterVersion or of a ClusterOperator, as the dump found it.
    Condition {
        /// The run.
        run_id: String,
        /// The cluster.
        cluster_name: String,
        /// `ClusterVersion` or `ClusterOperator`.
        kind: String,
        /// The object's name.
        name: String,
        /// `Available`, `Degraded`, `Failing` and so on.
        r#type: String,
        /// `True`, `False` or `Unknown`.
        status: Option<String>,
        /// The condition's reason.
        reason: Option<String>,
        /// The condition's message.
        message: Option<String>,
        /// When the status last changed.
        changed_at: Option<Time>,
    }

    /// One kept event: those of workloads with a breakage, or more with `ingest --events`.
    Event {
        /// The run.
        run_id: String,
        /// The cluster.
        cluster_name: String,
        /// The namespace.
        namespace: Option<String>,
        /// The kind of the object that the event is about.
        kind: Option<String>,
        /// That object's name.
        name: Option<String>,
        /// `Normal` or `Warning`.
        r#type: Option<String>,
        /// The event's reason.
        reason: Option<String>,
        /// The event's message.
        message: String,
        /// How often it happened.
        count: i64,
        /// The first time.
        first_seen: Option<Time>,
        /// The last time.
        last_seen: Option<Time>,
    }

    /// One namespace that is not generated, or has a denial, as it was at the end of the run.
    Namespace {
        /// The run.
        run_id: String,
        /// The cluster.
        cluster_name: String,
        /// The namespace's name.
        namespace: String,
        /// The label `pod-security.kubernetes.io/enforce`.
        enforce: Option<String>,
        /// The label `pod-security.kubernetes.io/enforce-version`.
        enforce_version: Option<String>,
        /// The label `pod-security.kubernetes.io/warn`.
        warn: Option<String>,
        /// The label `pod-security.kubernetes.io/audit`.
        audit: Option<String>,
        /// The annotation `openshift.io/sa.scc.uid-range`.
        uid_range: Option<String>,
        /// The annotation `openshift.io/sa.scc.mcs`.
        mcs: Option<String>,
    }

    /// One artifact that was tried. An archive's members have rows only if they hold events or denials, or are damaged.
    Artifact {
        /// The run.
        run_id: String,
        /// The path within the run.
        path: String,
        /// `ok`, `missing`, `empty`, `truncated`, `redacted`, `too_large` or `unreadable`.
        status: ArtifactStatus,
        /// The bytes read, after decompression.
        bytes: Option<i64>,
        /// What was wrong.
        problem: Option<String>,
    }

    /// One image of a payload.
    Image {
        /// The payload.
        payload: String,
        /// The image's name in the payload.
        image: String,
        /// The repository that it is built from, as `org/name`.
        repo: Option<String>,
        /// The commit that it is built from.
        commit_id: Option<String>,
        /// `sha256:` and the image's digest.
        digest: Option<String>,
    }

    /// One payload, as the release controller last described it.
    Payload {
        /// The payload.
        payload: String,
        /// Its stream.
        stream: Option<String>,
        /// `Pending`, `Ready`, `Accepted`, `Rejected` or `Failed`.
        phase: Option<String>,
        /// The payload that its changelog starts from.
        previous_payload: Option<String>,
    }

    /// One attempt of a job that the release controller ran on a payload.
    PayloadJob {
        /// The payload.
        payload: String,
        /// The release controller's short name for the job.
        name: String,
        /// The payload is rejected if this job fails.
        blocking: bool,
        /// `Succeeded`, `Failed` or `Pending`. An attempt that was retried is `Failed`.
        state: Option<String>,
        /// The attempt, from 1.
        attempt: i64,
        /// The run. An aggregator has one row for each of its children.
        run_id: Option<String>,
        /// The Prow page of the attempt.
        url: Option<String>,
    }

    /// One pull request in a payload's changelog.
    PullRequest {
        /// The payload.
        payload: String,
        /// The repository, as `org/name`.
        repo: String,
        /// The pull request's number.
        number: Option<i64>,
        /// Its title.
        subject: String,
        /// Its page.
        url: Option<String>,
    }
}

/// Everything that one run adds to the store.
#[derive(Debug, Clone)]
pub struct RunRows {
    pub run: Run,
    pub breakages: Vec<Breakage>,
    pub explanations: Vec<Explanation>,
    pub denials: Vec<Denial>,
    pub violations: Vec<Violation>,
    pub conditions: Vec<Condition>,
    pub events: Vec<Event>,
    pub namespaces: Vec<Namespace>,
    pub artifacts: Vec<Artifact>,
    /// The images of the run's payload. They belong to the payload, so they are stored apart from the run.
    pub images: Vec<Image>,
}

/// Everything that the release controller says about one payload.
#[derive(Debug, Clone)]
pub struct PayloadRows {
    pub payload: Payload,
    pub jobs: Vec<PayloadJob>,
    pub pull_requests: Vec<PullRequest>,
}
