//! What a job's name says about its cluster. The words and their order of precedence follow Sippy's variant registry.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A major and a minor number.
pub type Release = (u32, u32);

/// The release from which a new cluster's network is OVN-Kubernetes.
const OVN_BY_DEFAULT: Release = (4, 12);

/// Each variant with the parts of a name that select it. The first match wins. The name has a hyphen at each end.
type Rules = &'static [(&'static str, &'static [&'static str])];

const PLATFORMS: Rules = &[
    ("external-aws", &["-e2e-external-aws"]),
    ("external-vsphere", &["-e2e-external-vsphere"]),
    ("external-oci", &["-e2e-oci-assisted"]),
    ("rosa", &["-rosa"]),
    ("aws", &["-aws"]),
    ("alibaba", &["-alibaba", "-alicloud"]),
    ("aro", &["-azure-aro-hcp", "-aro-"]),
    ("azure", &["-azure", "-aks"]),
    ("osd-gcp", &["-osd-ccs-gcp"]),
    ("gcp", &["-gcp"]),
    ("libvirt", &["-libvirt"]),
    ("metal", &["-metal-", "-iso-no-registry"]),
    ("nutanix", &["-nutanix"]),
    ("openstack", &["-openstack"]),
    ("ovirt", &["-ovirt"]),
    ("vsphere", &["-vsphere"]),
    ("powervs", &["-powervs"]),
    ("ibmcloud", &["-ibmcloud"]),
    // These are also the names of operators and repositories, whose jobs may run on any of the above.
    ("metal", &["-baremetal", "-metal"]),
];
/// What else a job may have many of.
const NOT_ARCHITECTURES: [&str; 9] = ["az", "cidr", "cluster", "disk", "network", "nic", "node", "vcenter", "zone"];
const ARCHITECTURES: Rules = &[
    ("arm64", &["-arm64", "-aarch64", "-multi-a-a-", "-arm-"]),
    ("ppc64le", &["-ppc64le", "-multi-p-p-"]),
    ("s390x", &["-s390x", "-multi-z-z-"]),
    ("multi", &["-heterogeneous", "-multi-"]),
];
const NETWORKS: Rules = &[("ovn", &["-ovn"]), ("sdn", &["-sdn"]), ("cilium", &["-cilium"]), ("calico", &["-calico"])];
const FEATURE_SETS: Rules = &[("techpreview", &["-techpreview", "-tp-"])];
const TOPOLOGIES: Rules = &[
    ("single", &["-sno-", "-single-node"]),
    ("two-node-arbiter", &["-two-node-arbiter", "-tna-"]),
    ("two-node-fencing", &["-two-node-fencing", "-tnf-"]),
    ("external", &["-hypershift", "-hcp", "_hcp"]),
    ("compact", &["-compact"]),
    ("microshift", &["-microshift"]),
];

/// A version after one of these words is OpenShift's.
const OPENSHIFT_WORDS: [&str; 6] = ["ci", "nightly", "ocp", "okd", "openshift", "scos"];
/// A version after one of these is that of a product whose numbers look like OpenShift's.
const PRODUCT_WORDS: [&str; 7] = ["acs", "cnv", "logging", "loki", "odf", "rhacs", "stackrox"];
/// The repositories of these products have branches such as `release-4.6` or `release-5.8` that are not OpenShift's.
const PRODUCT_BRANCHES: [(&str, u32); 5] =
    [("-stackrox-", 4), ("-elasticsearch-", 5), ("-logging-", 5), ("-loki-", 5), ("-vector-", 5)];

#[derive(Debug, PartialEq)]
pub struct Variants {
    /// OpenShift's releases, lowest first. An upgrade starts from the first, and the last is under test.
    pub releases: Vec<Release>,
    pub platform: Option<&'static str>,
    pub architecture: &'static str,
    pub network: Option<&'static str>,
    pub upgrade: &'static str,
    pub feature_set: &'static str,
    pub topology: &'static str,
}

impl Variants {
    pub fn of(job: &str) -> Self {
        let name = hyphenated(job);
        let releases = openshift_releases(&name);
        let without_other_multis =
            NOT_ARCHITECTURES.iter().fold(name.clone(), |name, thing| name.replace(&format!("-multi-{thing}"), "-"));
        Self {
            platform: first_match(&name, PLATFORMS),
            architecture: first_match(&without_other_multis, ARCHITECTURES).unwrap_or("amd64"),
            network: first_match(&name, NETWORKS).or(name.contains("-okd-").then_some("ovn")),
            upgrade: upgrade(&name, &releases),
            feature_set: first_match(&name, FEATURE_SETS).unwrap_or("default"),
            topology: first_match(&name, TOPOLOGIES).unwrap_or("ha"),
            releases,
        }
    }
}

/// The platform that a name mentions: a job's, an image's or a cloud's.
pub fn platform_in(name: &str) -> Option<&'static str> {
    first_match(&hyphenated(name), PLATFORMS)
}

/// The network of a cluster that was installed with this release and did not choose one.
pub fn default_network(installed: Release) -> &'static str {
    if installed >= OVN_BY_DEFAULT { "ovn" } else { "sdn" }
}

fn hyphenated(name: &str) -> String {
    format!("-{}-", name.to_lowercase())
}

fn first_match(name: &str, rules: Rules) -> Option<&'static str> {
    rules.iter().find(|(_, parts)| parts.iter().any(|part| name.contains(part))).map(|(variant, _)| *variant)
}

fn upgrade(name: &str, releases: &[Release]) -> &'static str {
    match releases {
        _ if !name.contains("-upgrade") => "none",
        [_, _, _, ..] => "multi",
        [from, to] if from.0 != to.0 => "major",
        [from, to] if to.1 - from.1 > 1 => "multi",
        [_, _] => "minor",
        _ if name.contains("-minor") => "minor",
        _ if name.contains("-major") => "major",
        _ => "micro",
    }
}

/// A name may also hold the versions of other products, as in `oadp-1.4-ocp4.18` or `4.18-nightly-logging-5.9`.
fn openshift_releases(name: &str) -> Vec<Release> {
    let is_product_branch = |release: Release| {
        PRODUCT_BRANCHES.iter().any(|(product, major)| name.contains(product) && release.0 == *major)
    };
    let versions = versions_in(name);
    let is_openshifts = |(word, release): &&(&str, Release)| match *word {
        _ if OPENSHIFT_WORDS.contains(word) => matches!(release, (3, 11) | (4..=5, _)),
        _ if PRODUCT_WORDS.contains(word) => false,
        // OpenShift's own tests of a product are on OpenShift's branches, and name their stream.
        _ if is_product_branch(*release) && !(*word == "release" && name.contains("-nightly-")) => false,
        "release" => matches!(release, (3, 11) | (4..=5, _)),
        _ => matches!(release, (4..=5, _)),
    };
    let mut found: Vec<_> = versions.iter().filter(is_openshifts).collect();
    // Only an upgrade has more than one. Elsewhere it is the one that is called OpenShift's, or else the first.
    if !name.contains("-upgrade") {
        let called_openshifts = found.iter().find(|(word, _)| OPENSHIFT_WORDS.contains(word));
        found = Vec::from_iter(called_openshifts.or(found.first()).copied());
    }
    let mut releases: Vec<_> = found.into_iter().map(|(_, release)| *release).collect();
    releases.sort_unstable();
    releases.dedup();
    releases
}

/// Each version with the word before it: `nightly-4.18` and `ocp4.18`, and after `ocp` also `4-18` and `418`.
fn versions_in(name: &str) -> Vec<(&str, Release)> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(ocp)-?v?([45])[-_]?(\d\d?)\b|([a-z]*?)[-_]?v?(\d+)\.(\d+)").expect("a valid pattern")
    });
    let version = |found: Captures<'_>| {
        let mut groups = found.iter().skip(1).flatten().map(|group| &name[group.range()]);
        Some((groups.next()?, (groups.next()?.parse().ok()?, groups.next()?.parse().ok()?)))
    };
    VERSION.captures_iter(name).filter_map(version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_variants() {
        for line in include_str!("variants.tsv").lines().filter(|line| !line.starts_with('#')) {
            let (expected, job) = line.split_once('\t').unwrap();
            let variants = Variants::of(job);
            let releases: Vec<_> = variants.releases.iter().map(|(major, minor)| format!("{major}.{minor}")).collect();
            let releases = releases.join(">");
            let stated = [
                Some(releases.as_str()).filter(|releases| !releases.is_empty()),
                variants.platform,
                Some(variants.architecture).filter(|architecture| *architecture != "amd64"),
                variants.network,
                Some(variants.upgrade).filter(|upgrade| *upgrade != "none"),
                Some(variants.feature_set).filter(|features| *features != "default"),
                Some(variants.topology).filter(|topology| *topology != "ha"),
            ];
            assert_eq!(Vec::from_iter(stated.into_iter().flatten()).join(" "), expected, "{job}");
        }
    }
}
