//! Versions as people and clusters write them: `4.20`, `v1.34.3`, `4.18.0-0.nightly-2026-05-14-085133`.

use crate::admission::Platform;
use crate::model::payload;

/// `None` also for the `0.0.1` of a release that a CI job built for itself.
pub fn openshift(version: &str) -> Option<Platform> {
    major_and_minor(version).filter(|(major, _)| *major >= 4).map(|(major, minor)| Platform::OpenShift(major, minor))
}

pub fn kubernetes(version: &str) -> Option<Platform> {
    major_and_minor(version).filter(|(major, _)| *major == 1).map(|(_, minor)| Platform::Kubernetes(minor))
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    payload::release(version.trim_start_matches('v'))
}
