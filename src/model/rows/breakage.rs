//! The rows that say what was refused.

use crate::model::record::record;
use crate::model::{Cause, Level, Mechanism, Mode, Outcome, OwnerKind, Rule, Time};

record! {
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
        /// The broken rules, sorted. Those that only say why a second SCC did not fit either are left out.
        rules: Vec<Rule>,
        /// `blocked`, `healed`, `unknown`, `warned` or `expected`.
        outcome: Outcome,
        /// The evidence that decided the outcome.
        outcome_basis: String,
        /// The ClusterOperator or OLM package that owns the workload.
        operator: Option<String>,
        /// The evidence that decided the operator.
        operator_basis: Option<String>,
        /// Why it happened. `other` where the message names it, or where the evidence fits several causes.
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
}
