//! A namespace as admission sees it: its Pod Security labels, its ranges of ids, and its exemptions.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::model::{Level, rows};

pub const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
pub const SYNC_LABEL: &str = "security.openshift.io/scc.podSecurityLabelSync";
const WARN: &str = "pod-security.kubernetes.io/warn";
const AUDIT: &str = "pod-security.kubernetes.io/audit";
const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
const MCS: &str = "openshift.io/sa.scc.mcs";
const GROUPS: &str = "openshift.io/sa.scc.supplemental-groups";
pub(super) const ENFORCE_VERSION: &str = "pod-security.kubernetes.io/enforce-version";
const RUN_LEVEL: &str = "openshift.io/run-level";
const DISABLE_SCCS: &str = "security.openshift.io/disable-securitycontextconstraints";

const WITHOUT_SCCS: [&str; 6] =
    ["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"];

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Namespace {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// It was read from a cluster, so what it lacks is really missing. A manifest is yet to get its ranges.
    pub live: bool,
}

pub type Ids = RangeInclusive<i64>;

/// What a namespace gives to the SCCs that leave ids and the SELinux level open.
#[derive(Debug, Clone, PartialEq)]
pub struct Allocation {
    pub users: Ids,
    pub groups: Vec<Ids>,
    pub mcs: String,
}

impl Allocation {
    /// Clusters hand out blocks of this size, from `FIRST_ID` up.
    const BLOCK: i64 = 10_000;
    pub const FIRST_ID: i64 = 1_000_000_000;

    pub fn typical() -> Self {
        Self::around(1_000_650_000, "s0:c26,c0")
    }

    /// The block that holds `id`.
    pub fn around(id: i64, mcs: &str) -> Self {
        let first = id - id % Self::BLOCK;
        let users = first..=first.saturating_add(Self::BLOCK - 1);
        Self { groups: vec![users.clone()], users, mcs: mcs.to_owned() }
    }
}

impl Namespace {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    /// The level of the label `pod-security.kubernetes.io/<mode>`. One that is misspelt acts as `restricted`.
    pub fn level(&self, mode: &str) -> Option<Level> {
        self.label(&format!("pod-security.kubernetes.io/{mode}")).map(|level| match level {
            "privileged" => Level::Privileged,
            "baseline" => Level::Baseline,
            _ => Level::Restricted,
        })
    }

    /// The minor version of Kubernetes that the enforced level is pinned to.
    pub fn enforced_version(&self) -> Option<u32> {
        self.label(ENFORCE_VERSION)?.strip_prefix("v1.")?.parse().ok()
    }

    pub fn skips_sccs(&self) -> bool {
        WITHOUT_SCCS.contains(&self.name.as_str())
            || matches!(self.label(RUN_LEVEL), Some("0" | "1"))
            || self.label(DISABLE_SCCS) == Some("true")
    }

    /// Whether the cluster has yet to choose its ranges. The allocator skips a namespace that has a UID range.
    pub fn awaits_allocation(&self) -> bool {
        !self.live && !self.annotations.contains_key(UID_RANGE)
    }

    /// The ranges in its annotations, or a phrase that completes "the namespace …".
    pub fn allocation(&self) -> Result<Allocation, String> {
        let annotation = |key| self.annotations.get(key).ok_or_else(|| format!("lacks the annotation {key}"));
        let malformed = |key| format!("has an empty or malformed annotation {key}");
        let (users, mcs) = (annotation(UID_RANGE)?, annotation(MCS)?);
        let users = block(users).ok_or_else(|| malformed(UID_RANGE))?;
        let groups = match self.annotations.get(GROUPS) {
            Some(blocks) => blocks.split(',').map(block).collect::<Option<_>>().ok_or_else(|| malformed(GROUPS))?,
            None => vec![users.clone()],
        };
        if mcs.is_empty() { Err(malformed(MCS)) } else { Ok(Allocation { users, groups, mcs: mcs.clone() }) }
    }

    /// This namespace after `manifest` is applied to it. Labels and annotations that the manifest omits stay.
    pub fn updated(&self, manifest: &Self) -> Self {
        let mut merged = self.clone();
        merged.labels.extend(manifest.labels.clone());
        merged.annotations.extend(manifest.annotations.clone());
        merged
    }

    /// The labels and annotations that the store keeps. `From` reads them back.
    pub fn to_row(&self, run_id: &str, cluster_name: &str, default_level: Option<Level>) -> rows::Namespace {
        let label = |key: &str| self.labels.get(key).cloned();
        let annotation = |key: &str| self.annotations.get(key).cloned();
        rows::Namespace {
            run_id: run_id.to_owned(),
            cluster_name: cluster_name.to_owned(),
            namespace: self.name.clone(),
            enforce: label(ENFORCE),
            enforce_version: label(ENFORCE_VERSION),
            warn: label(WARN),
            audit: label(AUDIT),
            uid_range: annotation(UID_RANGE),
            mcs: annotation(MCS),
            supplemental_groups: annotation(GROUPS),
            run_level: label(RUN_LEVEL),
            disable_sccs: label(DISABLE_SCCS),
            label_sync: label(SYNC_LABEL),
            default_level: default_level.map(|level| level.to_string()),
        }
    }
}

/// A stored namespace, with the labels and annotations that the table keeps.
impl From<&rows::Namespace> for Namespace {
    fn from(row: &rows::Namespace) -> Self {
        let filled = |all: &[(&str, &Option<String>)]| {
            all.iter().filter_map(|&(key, value)| Some((key.to_owned(), value.clone()?))).collect()
        };
        let labels = [
            (ENFORCE, &row.enforce),
            (ENFORCE_VERSION, &row.enforce_version),
            (WARN, &row.warn),
            (AUDIT, &row.audit),
            (RUN_LEVEL, &row.run_level),
            (DISABLE_SCCS, &row.disable_sccs),
            (SYNC_LABEL, &row.label_sync),
        ];
        let annotations = [(UID_RANGE, &row.uid_range), (MCS, &row.mcs), (GROUPS, &row.supplemental_groups)];
        Self { name: row.namespace.clone(), labels: filled(&labels), annotations: filled(&annotations), live: true }
    }
}

/// `START/SIZE` or `START-END`
fn block(text: &str) -> Option<Ids> {
    let (first, second) = text.split_once(['/', '-'])?;
    let (first, second) = (i64::from(first.parse::<u32>().ok()?), i64::from(second.parse::<u32>().ok()?));
    Some(first..=if text.contains('/') { first + second - 1 } else { second })
}
