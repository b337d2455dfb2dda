//! What a Prow job's name and build id say.

use super::{Time, payload};

/// Build ids are snowflakes: milliseconds since this moment, shifted left by 22 bits.
const SNOWFLAKE_EPOCH_MS: i64 = 1_288_834_974_657;
const SNOWFLAKE_DIGITS: usize = 19;

/// When a run was scheduled. The small counters of old runs carry no time.
pub fn build_time(build_id: &str) -> Option<Time> {
    let id: u64 = build_id.parse().ok().filter(|_| build_id.len() == SNOWFLAKE_DIGITS)?;
    Time::from_timestamp_millis((id >> 22) as i64 + SNOWFLAKE_EPOCH_MS)
}

/// The smallest build id of a run scheduled at `time`, if that is late enough for ids to sort as text.
pub fn first_build_id(time: Time) -> Option<String> {
    let id = u64::try_from(time.timestamp_millis() - SNOWFLAKE_EPOCH_MS).ok()?.checked_mul(1 << 22)?.to_string();
    (id.len() == SNOWFLAKE_DIGITS).then_some(id)
}

/// A small counter is unique only within its job.
pub fn run_id(job: &str, build_id: &str) -> String {
    if build_time(build_id).is_some() { build_id.to_owned() } else { format!("{job}/{build_id}") }
}

/// Whether the job only sums up other runs, and has no cluster of its own.
pub fn is_aggregator(job: &str) -> bool {
    job.starts_with("aggregated-") || job.starts_with("aggregator-")
}

/// The variants that a job's name gives, by Sippy's rules.
#[derive(Debug, PartialEq)]
pub struct Variants {
    pub release: Option<(u32, u32)>,
    pub platform: Option<&'static str>,
    pub architecture: &'static str,
    pub network: Option<&'static str>,
    pub upgrade: &'static str,
    pub feature_set: &'static str,
    pub topology: &'static str,
}

/// Each variant with the parts of a name that select it. The first match wins.
type Table = &'static [(&'static str, &'static [&'static str])];

const PLATFORMS: Table = &[
    ("rosa", &["-rosa"]),
    ("aws", &["-aws"]),
    ("alibaba", &["-alibaba"]),
    ("aro", &["-azure-aro-hcp"]),
    ("azure", &["-azure", "-aks"]),
    ("osd-gcp", &["-osd-ccs-gcp"]),
    ("gcp", &["-gcp"]),
    ("libvirt", &["-libvirt"]),
    ("metal", &["-metal"]),
    ("nutanix", &["-nutanix"]),
    ("openstack", &["-openstack"]),
    ("ovirt", &["-ovirt"]),
    ("vsphere", &["-vsphere"]),
];
const NOT_ARCHITECTURES: [&str; 6] =
    ["-multiarch", "-multi-vcenter-", "-multi-network-", "-multisubnets-", "-multitenant", "-multinet"];
const ARCHITECTURES: Table = &[
    ("arm64", &["-arm64", "-multi-a-a", "-arm"]),
    ("ppc64le", &["-ppc64le", "-multi-p-p"]),
    ("s390x", &["-s390x", "-multi-z-z"]),
    ("multi", &["-heterogeneous", "-multi"]),
];
const NETWORKS: Table = &[("ovn", &["-ovn"]), ("sdn", &["-sdn"]), ("cilium", &["-cilium"])];
const FEATURE_SETS: Table = &[("techpreview", &["-techpreview", "-tp-"])];
const TOPOLOGIES: Table = &[
    ("single", &["-sno-", "-single-node"]),
    ("two-node-arbiter", &["-two-node-arbiter", "-tna-"]),
    ("two-node-fencing", &["-two-node-fencing", "-tnf-"]),
    ("external", &["-hypershift", "-hcp", "_hcp"]),
    ("compact", &["-compact"]),
    ("microshift", &["-microshift"]),
];

fn first_match(name: &str, table: Table) -> Option<&'static str> {
    table.iter().find(|(_, parts)| parts.iter().any(|part| name.contains(part))).map(|(variant, _)| *variant)
}

/// The platform that a job's or an image's name mentions.
pub fn platform_in(name: &str) -> Option<&'static str> {
    first_match(&format!("-{}", name.replace("baremetal", "metal")), PLATFORMS)
}

impl Variants {
    /// `tested` is the release that the run's artifacts show, for names that hold none.
    pub fn of(job: &str, tested: Option<(u32, u32)>) -> Self {
        let name = job.to_lowercase();
        let mut releases: Vec<_> = name
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .filter_map(|word| payload::release(word.trim_matches('.')))
            .collect();
        releases.sort_unstable();
        releases.dedup();
        let upgrade = match releases[..] {
            _ if !name.contains("-upgrade") => "none",
            [_, _, _, ..] => "multi",
            [from, to] if from.0 != to.0 => "major",
            [from, to] if to.1 - from.1 > 1 => "multi",
            [_, _] => "minor",
            _ if name.contains("-minor") => "minor",
            _ => "micro",
        };
        let default_network = |installed| if installed >= (4, 12) { "ovn" } else { "sdn" };
        let plain = NOT_ARCHITECTURES.iter().fold(name.clone(), |name, word| name.replace(word, "-"));
        Self {
            release: releases.last().copied().or(tested),
            platform: first_match(&name, PLATFORMS),
            architecture: first_match(&plain, ARCHITECTURES).unwrap_or("amd64"),
            network: first_match(&name, NETWORKS).or(releases.first().copied().or(tested).map(default_network)),
            upgrade,
            feature_set: first_match(&name, FEATURE_SETS).unwrap_or("default"),
            topology: first_match(&name, TOPOLOGIES).unwrap_or("ha"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_ids_carry_their_time() {
        let time = build_time("1562409104817786880").unwrap();
        assert_eq!(time.to_rfc3339(), "2022-08-24T11:58:53.403+00:00");
        assert_eq!(build_time(&first_build_id(time).unwrap()), Some(time));
        assert_eq!(run_id("old-job", "17"), "old-job/17");
    }

    #[test]
    fn names_give_variants() {
        let job = "periodic-ci-openshift-multiarch-main-nightly-4.10-upgrade-from-stable-4.9-e2e-aws-techpreview";
        let expected = Variants {
            release: Some((4, 10)),
            platform: Some("aws"),
            architecture: "amd64",
            network: Some("sdn"),
            upgrade: "minor",
            feature_set: "techpreview",
            topology: "ha",
        };
        assert_eq!(Variants::of(job, None), expected);
        assert_eq!(Variants::of("nightly-5.0-upgrade-from-stable-4.22-e2e", None).upgrade, "major");
        assert_eq!(Variants::of("ci-4.12-upgrade-from-stable-4.11-from-stable-4.10", None).upgrade, "multi");
        assert_eq!(Variants::of("pull-ci-openshift-origin-main-e2e-gcp-arm64", None).network, None);
    }
}
