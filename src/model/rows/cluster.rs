//! The rows that say how a cluster stood when its dump was taken.

use crate::model::record::record;
use crate::model::{Level, Time, Word};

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
        /// The annotation `openshift.io/sa.scc.supplemental-groups`.
        supplemental_groups: Option<String>,
        /// The label `openshift.io/run-level`. SCC admission skips `0` and `1`.
        run_level: Option<String>,
        /// The label `security.openshift.io/disable-securitycontextconstraints`.
        disable_sccs: Option<String>,
        /// The label `security.openshift.io/scc.podSecurityLabelSync`.
        label_sync: Option<String>,
        /// What the cluster enforces where `enforce` is NULL, if its feature gates were read.
        default_level: Option<String>,
    }

    /// One top-level workload outside generated namespaces, refused or not. Only runs with `workloads` in `evidence` have all.
    Workload {
        /// The run.
        run_id: String,
        /// The cluster.
        cluster_name: String,
        /// The namespace.
        namespace: String,
        /// `Deployment`, `DaemonSet`, `CronJob`, `Pod` and so on.
        workload_kind: String,
        /// Its name, without generated suffixes. A static pod's is without its node.
        workload: String,
        /// The ClusterOperator or OLM package that owns it.
        operator: Option<String>,
        /// The service account of its pods.
        service_account: Option<String>,
        /// The SCC that its newest pod ran under. NULL if it has no pod, or SCC admission skips it.
        scc: Option<String>,
        /// The annotation `openshift.io/required-scc` of its template.
        required_scc: Option<String>,
        /// The strictest Pod Security level that admits its pod, as its SCC leaves it.
        least_level: Option<Word<Level>>,
        /// The least powerful default SCC that admits its pod.
        least_scc: Option<String>,
        /// The fields of its template that admission reads, as JSON. It never holds environment values or arguments.
        spec: Option<String>,
    }

    /// One SCC of a run's dump that differs from its release's defaults.
    Scc {
        /// The run.
        run_id: String,
        /// The cluster.
        cluster_name: String,
        /// The SCC's name.
        scc: String,
        /// Its fields, as JSON.
        spec: String,
    }
}
