//! What sort of cluster a run had. The cluster's own objects beat the job's name, unless the name only says more.

use crate::model::evidence::Evidence;
use crate::model::payload;
use crate::model::variants::{self, Variants};

/// The platforms that only a name can tell from the cloud that they run on.
const MANAGED_PLATFORMS: [(&str, &str); 3] = [("rosa", "aws"), ("aro", "azure"), ("osd-gcp", "gcp")];

pub fn platform(evidence: &Evidence, named: Option<&Variants>) -> Option<String> {
    let cloud = evidence.prow.as_ref().and_then(|prow| variants::platform_in(prow.cloud.as_deref()?));
    let named = named.and_then(|named| named.platform).or(cloud);
    let stated = evidence.clusters.values().find_map(|cluster| cluster.infrastructure.as_ref()?.platform.as_deref());
    let Some(stated) = stated.filter(|stated| !stated.is_empty()) else { return named.map(str::to_owned) };
    let stated = variants::platform_in(stated).map_or_else(|| stated.to_lowercase(), str::to_owned);
    // `None` and `External` say only that OpenShift does not drive the platform.
    let says_more = |named: &&str| {
        matches!(stated.as_str(), "none" | "external") || MANAGED_PLATFORMS.contains(&(*named, stated.as_str()))
    };
    Some(named.filter(says_more).map(str::to_owned).unwrap_or(stated))
}

/// `installed` is the release that the cluster began with.
pub fn network(evidence: &Evidence, named: Option<&Variants>, installed: Option<variants::Release>) -> Option<String> {
    let stated = evidence.clusters.values().find_map(|cluster| cluster.network_type.as_deref());
    match stated.filter(|stated| !stated.is_empty()) {
        Some("OVNKubernetes") => Some("ovn".to_owned()),
        Some("OpenShiftSDN") => Some("sdn".to_owned()),
        Some(other) => Some(other.to_lowercase()),
        // A job that names no network has the default one. Of a dump, that would be a guess.
        None => named?.network.or(installed.map(variants::default_network)).map(str::to_owned),
    }
}

pub fn topology(evidence: &Evidence, named: Option<&Variants>) -> Option<String> {
    let mut infrastructures = evidence.clusters.values().filter_map(|cluster| cluster.infrastructure.as_ref());
    let named = named.map(|named| named.topology);
    let topology = match infrastructures.find_map(|infrastructure| infrastructure.control_plane_topology.as_deref()) {
        // HyperShift's jobs may dump only the management cluster, which can have any topology.
        _ if named == Some("external") => named,
        Some("SingleReplica") => Some("single"),
        Some("DualReplica") => Some("two-node-fencing"),
        Some("HighlyAvailableArbiter") => Some("two-node-arbiter"),
        Some("External") => Some("external"),
        Some("HighlyAvailable") => named.filter(|named| *named == "compact").or(Some("ha")),
        _ => named,
    };
    topology.map(str::to_owned)
}

/// A name may say which nodes a multi-architecture payload ran on, so here it comes first.
pub fn architecture(evidence: &Evidence, named: Option<&Variants>, payload: Option<&str>) -> Option<String> {
    let named = named.map(|named| named.architecture);
    let annotated = evidence.prow.as_ref().and_then(|prow| prow.architecture.as_deref());
    let of_payload = payload.and_then(payload::architecture);
    named.filter(|named| *named != "amd64").or(annotated).or(of_payload).or(named).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::evidence::{Cluster, Infrastructure, ProwFacts};

    fn setup_of(job: Option<&str>, [platform_type, topology_type, network_type]: [&str; 3]) -> String {
        let stated = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let infrastructure =
            Infrastructure { platform: stated(platform_type), control_plane_topology: stated(topology_type) };
        let cluster =
            Cluster { infrastructure: Some(infrastructure), network_type: stated(network_type), ..Cluster::default() };
        let evidence = Evidence { clusters: [("main".to_owned(), cluster)].into(), ..Evidence::default() };
        let named = job.map(Variants::of);
        let named = named.as_ref();
        let found = [platform(&evidence, named), topology(&evidence, named), network(&evidence, named, Some((4, 11)))];
        found.map(|variant| variant.unwrap_or("-".to_owned())).join(" ")
    }

    #[test]
    fn the_clusters_objects_beat_the_name_unless_it_says_more() {
        for (job, stated, expected) in [
            (None, ["", "", ""], "- - -"),
            (None, ["BareMetal", "SingleReplica", "OpenShiftSDN"], "metal single sdn"),
            (None, ["KubeVirt", "External", "Calico"], "kubevirt external calico"),
            (None, ["None", "DualReplica", ""], "none two-node-fencing -"),
            (Some("e2e-aws"), ["", "", ""], "aws ha sdn"),
            (Some("e2e-aws-sdn-sno"), ["GCP", "HighlyAvailable", "OVNKubernetes"], "gcp ha ovn"),
            (Some("e2e-rosa-hcp-ovn"), ["AWS", "HighlyAvailable", ""], "rosa external ovn"),
            (Some("e2e-vsphere-compact"), ["None", "HighlyAvailable", ""], "vsphere compact sdn"),
        ] {
            assert_eq!(setup_of(job, stated), expected, "{job:?} {stated:?}");
        }
    }

    #[test]
    fn the_jobs_cloud_stands_in_for_a_name_without_a_platform() {
        let prow = ProwFacts { cloud: Some("azure4".to_owned()), ..ProwFacts::default() };
        let evidence = Evidence { prow: Some(prow), ..Evidence::default() };
        assert_eq!(platform(&evidence, Some(&Variants::of("e2e-operator"))).as_deref(), Some("azure"));
        assert_eq!(platform(&evidence, Some(&Variants::of("e2e-gcp"))).as_deref(), Some("gcp"));
    }
}
