//! The kinds of Kubernetes object that denylens knows by name.

/// A kind of object. Its name here is its `kind` in the API.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::EnumString,
    strum::IntoStaticStr,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(ascii_case_insensitive)]
pub enum ObjectKind {
    Pod,
    ReplicaSet,
    Deployment,
    DaemonSet,
    StatefulSet,
    Job,
    CronJob,
    ReplicationController,
    DeploymentConfig,
    PodTemplate,
    Build,
    BuildConfig,
    Event,
    Node,
    Namespace,
    Project,
    ClusterOperator,
    ClusterVersion,
    FeatureGate,
    Infrastructure,
    Network,
    CatalogSource,
    Subscription,
    ClusterServiceVersion,
    SecurityContextConstraints,
    ServiceAccount,
    Role,
    ClusterRole,
    RoleBinding,
    ClusterRoleBinding,
    #[strum(serialize = "CSIDriver")]
    CsiDriver,
}

use ObjectKind::*;

impl ObjectKind {
    /// The kind of an object with these two fields. `None` also for a namesake in another API group, such as the
    /// `Project` that configures a cluster.
    pub fn of(kind: &str, api_version: Option<&str>) -> Option<Self> {
        let kind = kind.parse::<Self>().ok().filter(|known| known.name() == kind)?;
        let group = api_version.and_then(|version| version.split_once('/')).map(|(group, _)| group);
        group.is_none_or(|group| kind.groups().contains(&group)).then_some(kind)
    }

    /// The kind that `oc` and the interval locators write as `replicaset` or `replicasets.apps`, if objects of it are
    /// pods or lead to pods.
    pub fn from_word(word: &str) -> Option<Self> {
        let word = word.split('.').next()?;
        let kind = word.strip_suffix('s').unwrap_or(word).parse::<Self>().ok()?;
        (kind.is_controller() || matches!(kind, Pod | PodTemplate | Build | CatalogSource)).then_some(kind)
    }

    /// The kind of object that a component such as `replicaset-controller` or `daemon-set-controller` reports on.
    pub fn of_source(source: &str) -> Option<Self> {
        match source.trim().split(',').next()? {
            "kubelet" | "default-scheduler" => Some(Pod),
            "replication-controller" => Some(ReplicationController),
            source => Self::from_word(&source.strip_suffix("-controller")?.replace('-', "")),
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether objects of this kind have a pod template, and create pods or other controllers from it.
    pub fn is_controller(self) -> bool {
        matches!(
            self,
            ReplicaSet
                | Deployment
                | DaemonSet
                | StatefulSet
                | Job
                | CronJob
                | ReplicationController
                | DeploymentConfig
        )
    }

    /// Whether an object of this kind is part of its owner. An operator's Deployment may own other workloads too, so that
    /// they are deleted with it, and those are top-level.
    pub fn is_revision_of(self, owner: Self) -> bool {
        matches!((self, owner), (ReplicaSet, Deployment) | (Job, CronJob) | (ReplicationController, DeploymentConfig))
    }

    /// The API groups that serve this kind, beside the core group.
    fn groups(self) -> &'static [&'static str] {
        match self {
            Pod | PodTemplate | ReplicationController | Node | Namespace | ServiceAccount => &[],
            ReplicaSet | Deployment | DaemonSet | StatefulSet => &["apps", "extensions"],
            Job | CronJob => &["batch"],
            DeploymentConfig => &["apps.openshift.io"],
            Build | BuildConfig => &["build.openshift.io"],
            Event => &["events.k8s.io"],
            Project => &["project.openshift.io"],
            ClusterOperator | ClusterVersion | FeatureGate | Infrastructure | Network => &["config.openshift.io"],
            CatalogSource | Subscription | ClusterServiceVersion => &["operators.coreos.com"],
            SecurityContextConstraints => &["security.openshift.io"],
            Role | ClusterRole | RoleBinding | ClusterRoleBinding => {
                &["rbac.authorization.k8s.io", "authorization.openshift.io"]
            }
            CsiDriver => &["storage.k8s.io"],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namesake_in_another_group_is_no_known_kind() {
        assert_eq!(ObjectKind::of("Project", Some("project.openshift.io/v1")), Some(Project));
        assert_eq!(ObjectKind::of("Project", Some("config.openshift.io/v1")), None);
        assert_eq!(ObjectKind::of("Job", Some("batch.volcano.sh/v1alpha1")), None);
        assert_eq!(ObjectKind::of("CSIDriver", None), Some(CsiDriver));
    }

    #[test]
    fn words_and_sources_give_their_kind() {
        assert_eq!(ObjectKind::from_word("replicasets.apps"), Some(ReplicaSet));
        assert_eq!(ObjectKind::from_word("namespace"), None);
        assert_eq!(ObjectKind::of_source("daemon-set-controller"), Some(DaemonSet));
        assert_eq!(ObjectKind::of_source("kubelet, worker-1"), Some(Pod));
    }
}
