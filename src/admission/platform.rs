//! Which product and version admits the pod.

use std::fmt;

use crate::model::Level;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Platform {
    /// The major and minor version.
    OpenShift(u32, u32),
    /// The minor version of Kubernetes 1. It has no SCCs.
    Kubernetes(u32),
}

impl Default for Platform {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl Platform {
    /// The releases whose rules are modelled. One outside them is judged as the nearer end.
    pub const OLDEST: Self = Self::OpenShift(4, 10);
    pub const NEWEST: Self = Self::OpenShift(5, 0);
    pub const NEWEST_KUBERNETES: Self = Self::Kubernetes(Self::NEWEST.kubernetes());

    /// The platform of a dump that may not name its release.
    pub fn of_dump(release: Option<(u32, u32)>, shows_openshift: bool) -> Self {
        match release {
            Some((major, minor)) => Self::OpenShift(major, minor),
            None if shows_openshift => Self::NEWEST,
            None => Self::NEWEST_KUBERNETES,
        }
    }

    pub fn is_modelled(self) -> bool {
        (Self::OLDEST.kubernetes()..=Self::NEWEST.kubernetes()).contains(&self.kubernetes())
    }

    /// The minor version of Kubernetes, which is what `latest` means in a Pod Security label.
    pub const fn kubernetes(self) -> u32 {
        match self {
            Self::Kubernetes(minor) => minor,
            Self::OpenShift(..=3, minor) => minor,
            Self::OpenShift(4, minor) => minor.saturating_add(13),
            Self::OpenShift(_, minor) => minor.saturating_add(36),
        }
    }

    pub fn has_sccs(self) -> bool {
        matches!(self, Self::OpenShift(..))
    }

    /// Whether this is OpenShift 4.`minor` or later.
    pub fn since(self, minor: u32) -> bool {
        matches!(self, Self::OpenShift(major, own) if (major, own) >= (4, minor))
    }

    /// Whether SCC admission reads the annotation `openshift.io/required-scc`.
    pub fn can_pin(self) -> bool {
        self.since(14)
    }

    /// What is enforced in a namespace without a label, unless a feature gate says otherwise.
    pub fn default_level(self) -> Level {
        if matches!(self, Self::OpenShift(5.., _)) { Level::Restricted } else { Level::Privileged }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenShift(major, minor) => write!(out, "OpenShift {major}.{minor}"),
            Self::Kubernetes(minor) => write!(out, "Kubernetes 1.{minor}"),
        }
    }
}
