//! The rows that say how a cluster stood when its dump was taken.

use crate::model::Time;
use crate::model::record::record;

record! {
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
        /// Its text holds a denial. A `FailedCreate` without one is in wording that denylens does not know.
        has_denial: Option<bool>,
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
}
