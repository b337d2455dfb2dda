//! The names that Kubernetes and the tests generate, and how to get the stable part back.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::evidence::{NamespaceState, ObjectRef};
use super::object_kind::ObjectKind::{self, *};

/// The alphabet of a generated name's five random characters.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
/// The alphabet of a pod template's hash.
const HASH_ALPHABET: &[u8] = b"456789bcdf";
/// Words that end real names, and that happen to be five characters of that alphabet.
const WORDS_LIKE_SUFFIXES: [&str; 14] = [
    "dhcpd", "httpd", "https", "lldpd", "mssql", "nfsv4", "pgsql", "smtpd", "smtps", "snmpd", "sshfs", "tftpd",
    "dhcp4", "dhcp6",
];
/// A generated name's prefix is cut to this length before the suffix is added.
pub const MAX_PREFIX_LEN: usize = 58;

/// The test namespaces, by base name, whose tests provoke denials on purpose.
const INTENDED_BASES: [&str; 11] = [
    "scc",
    "required-scc",
    "security-context-test",
    "sysctl",
    "scope-selectors",
    "cross-namespace-pod-affinity",
    "limitrange",
    "replicaset",
    "replication-controller",
    "webhook",
    "validating-admission-policy",
];

fn made_of(text: &str, alphabet: &[u8]) -> bool {
    text.bytes().all(|byte| alphabet.contains(&byte))
}

fn is_suffix(text: &str) -> bool {
    text.len() == 5 && made_of(text, SUFFIX_ALPHABET) && !WORDS_LIKE_SUFFIXES.contains(&text)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `name` without its last dash-separated part, if that part passes `test`.
fn without_last(name: &str, test: impl Fn(&str) -> bool) -> Option<&str> {
    name.rsplit_once('-').filter(|(stem, last)| !stem.is_empty() && test(last)).map(|(stem, _)| stem)
}

/// `web-6d4cf56db6-` from the generated pod name `web-6d4cf56db6-x7k2p`, or from that prefix itself.
pub fn generated_prefix(pod: &str) -> Option<&str> {
    if pod.ends_with('-') {
        return Some(pod);
    }
    let (prefix, suffix) = pod.split_at_checked(pod.len().checked_sub(5)?)?;
    (is_suffix(suffix) && (prefix.ends_with('-') || prefix.len() == MAX_PREFIX_LEN)).then_some(prefix)
}

/// The controller of a pod, as far as its name shows. The kind is `None` where the name does not give it.
pub fn guess_controller(pod: &str, creator_kind: Option<ObjectKind>) -> (Option<ObjectKind>, &str) {
    if creator_kind == Some(StatefulSet) {
        return (creator_kind, without_last(pod, is_number).unwrap_or(pod.trim_end_matches('-')));
    }
    if let Some(prefix) = generated_prefix(pod) {
        let name = prefix.trim_end_matches('-');
        let by_shape = [Job, ReplicaSet].into_iter().find(|kind| guess_owner(*kind, name).is_some());
        return (creator_kind.or(by_shape), name);
    }
    for (ending, kind) in [("-deploy", DeploymentConfig), ("-build", BuildConfig)] {
        if let Some(name) = pod.strip_suffix(ending).and_then(|numbered| without_last(numbered, is_number)) {
            return (Some(kind), name);
        }
    }
    match without_last(pod, |ordinal| is_number(ordinal) && ordinal.len() <= 3) {
        Some(name) => (Some(StatefulSet), name),
        None => (Some(Pod), pod),
    }
}

/// The owner that a controller's name implies: the Deployment `web` for the ReplicaSet `web-6d4cf56db6`.
pub fn guess_owner(kind: ObjectKind, name: &str) -> Option<ObjectRef> {
    let (owner, stem) = match kind {
        ReplicaSet => (Deployment, without_last(name, is_template_hash)),
        Job => (CronJob, without_last(name, is_scheduled_time)),
        ReplicationController => (DeploymentConfig, without_last(name, is_number)),
        Build => (BuildConfig, without_last(name, is_number)),
        _ => return None,
    };
    stem.map(|stem| ObjectRef::new(owner.name(), stem))
}

/// A 32-bit number. Kubernetes before 1.8 wrote it in decimal, and later releases map its digits onto letters.
fn is_template_hash(text: &str) -> bool {
    (6..=10).contains(&text.len()) && made_of(text, HASH_ALPHABET)
        || text.len() >= 8 && is_number(text) && text.parse::<u32>().is_ok()
}

/// A whole minute, as minutes since 1970 or as the seconds of the older CronJob controller.
fn is_scheduled_time(text: &str) -> bool {
    let is_in_reach = |time: u64| matches!(time, 20_000_000..40_000_000 | 1_000_000_000..2_000_000_000);
    is_number(text) && text.parse().is_ok_and(|time| is_in_reach(time) && (text.len() == 8 || time.is_multiple_of(60)))
}

/// The Deployment's name in a pod's prefix that was cut inside the template's hash.
pub fn before_cut_hash(prefix: &str) -> Option<&str> {
    without_last(prefix, |hash| made_of(hash, HASH_ALPHABET))
}

/// A workload's name with what differs between runs replaced by `*`: a UUID, a long hash, a node's address.
pub fn stable_name(name: &str) -> Cow<'_, str> {
    static UNSTABLE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
        let node = "(?:ip-[0-9]+-[0-9]+-[0-9]+-[0-9]+|ci-op-[a-z0-9]{8}).*";
        regex::Regex::new(&format!("{uuid}|[0-9a-f]{{16}}[0-9a-z]*|{node}")).expect("a valid pattern")
    });
    // All three hold digits, and most names have none, which spares compiling the pattern.
    if name.bytes().any(|byte| byte.is_ascii_digit()) { UNSTABLE.replace_all(name, "*") } else { name.into() }
}

/// The package in OLM's label `operators.coreos.com/PACKAGE.NAMESPACE`. A long label has lost the namespace's end.
pub fn olm_package<'a>(labels: &'a BTreeMap<String, String>, namespace: &str) -> Option<&'a str> {
    let component = labels.keys().find_map(|key| key.strip_prefix("operators.coreos.com/"))?;
    let split = component.rsplit_once('.').filter(|(_, rest)| namespace.starts_with(rest));
    Some(split.or(component.split_once('.')).map_or(component, |(package, _)| package))
}

/// The base of a test's namespace: `scc` for `e2e-test-scc-x7k2p`, with the prefix that precedes it.
fn test_base(namespace: &str) -> Option<(&'static str, &str)> {
    if let Some(rest) = namespace.strip_prefix("e2e-test-") {
        // The suffix may be followed by more, as in `-namespace-2`. A word may fit it too, so take the last.
        let mut base = rest;
        while let Some((stem, last)) = base.rsplit_once('-') {
            if is_suffix(last) {
                return Some(("e2e-test-", stem));
            }
            base = stem;
        }
    }
    without_last(namespace.strip_prefix("e2e-")?, |number| is_number(number) && number.len() <= 4)
        .map(|base| ("e2e-", base))
}

/// The namespace with its generated part replaced by `*`, or `None` if it is not a generated one.
/// `upstream_test` is whether it has the label `e2e-framework`, as the unprefixed namespaces of upstream runs do.
pub fn fold_namespace(namespace: &str, upstream_test: bool) -> Option<String> {
    if let Some((prefix, base)) = test_base(namespace) {
        return Some(format!("{prefix}{base}-*"));
    }
    if upstream_test && let Some(base) = without_last(namespace, is_number) {
        return Some(format!("e2e-{base}-*"));
    }
    let stem =
        without_last(namespace, is_suffix).filter(|stem| ["openshift-must-gather", "openshift-debug"].contains(stem));
    let stem = stem.or_else(|| {
        ["ci-op", "clusters", "e2e-clusters"]
            .into_iter()
            .find(|stem| namespace.strip_prefix(stem).is_some_and(|rest| rest.starts_with('-')))
    });
    stem.map(|stem| format!("{stem}-*"))
}

/// [`fold_namespace`] with what a dump's namespaces show.
pub fn fold_among(namespace: &str, namespaces: &BTreeMap<String, NamespaceState>) -> Option<String> {
    fold_namespace(namespace, namespaces.get(namespace).is_some_and(|state| state.labels.contains_key("e2e-framework")))
}

/// Whether the tests of this folded namespace provoke denials on purpose.
pub fn provokes_denials(folded: &str) -> bool {
    let base = folded.strip_prefix("e2e-test-").or_else(|| folded.strip_prefix("e2e-"));
    base.and_then(|base| base.strip_suffix("-*"))
        .is_some_and(|base| INTENDED_BASES.contains(&base) || base.starts_with("resourcequota"))
}

/// The `count` known names that are most like a mistyped one.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    let typed = typed[..typed.floor_char_boundary(256)].to_lowercase();
    let mut known: Vec<_> = known.into_iter().collect();
    known.sort_unstable();
    known.dedup();
    known.sort_by_cached_key(|name| (!name.contains(&typed), strsim::damerau_levenshtein(&typed, name)));
    known.truncate(count);
    known
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_namespaces_fold() {
        for (name, folded) in [
            ("e2e-test-scc-x7k2p", Some("e2e-test-scc-*")),
            ("e2e-test-scc-x7k2p-namespace-2", Some("e2e-test-scc-*")),
            ("e2e-test-router-https-x7k2p", Some("e2e-test-router-https-*")),
            ("e2e-sysctl-4821", Some("e2e-sysctl-*")),
            ("openshift-must-gather-x7k2p", Some("openshift-must-gather-*")),
            ("ci-op-7h2k9x4q", Some("ci-op-*")),
            ("clusters-5e8d1c", Some("clusters-*")),
            ("openshift-e2e-loki", None),
            ("shop-2", None),
        ] {
            assert_eq!(fold_namespace(name, false).as_deref(), folded, "{name}");
        }
        assert_eq!(fold_namespace("sysctl-4821", true).unwrap(), "e2e-sysctl-*");
    }

    #[test]
    fn only_listed_tests_provoke_denials() {
        assert!(provokes_denials("e2e-test-scc-*"));
        assert!(provokes_denials("e2e-resourcequota-priorityclass-*"));
        assert!(!provokes_denials("e2e-test-router-*"));
        assert!(!provokes_denials("scc"));
    }

    #[test]
    fn pod_names_give_their_controller() {
        for (pod, kind, name) in [
            ("web-6d4cf56db6-x7k2p", Some(ReplicaSet), "web-6d4cf56db6"),
            ("web-6d4cf56db6-", Some(ReplicaSet), "web-6d4cf56db6"),
            ("backup-28456789-x7k2p", Some(Job), "backup-28456789"),
            ("web-3190284617-", Some(ReplicaSet), "web-3190284617"),
            ("web-1590284617-x7k2p", Some(ReplicaSet), "web-1590284617"),
            ("backup-1590284580-x7k2p", Some(Job), "backup-1590284580"),
            ("probe-https", Some(Pod), "probe-https"),
            ("agent-x7k2p", None, "agent"),
            ("db-0", Some(StatefulSet), "db"),
            ("shop-3-deploy", Some(DeploymentConfig), "shop"),
            ("debug", Some(Pod), "debug"),
        ] {
            assert_eq!(guess_controller(pod, None), (kind, name));
        }
    }

    #[test]
    fn unstable_parts_of_names_are_masked() {
        assert_eq!(stable_name("test-pod-3ffe0bc4-bfd4-45f5-bbc3-3a85af18c301"), "test-pod-*");
        assert_eq!(stable_name("installer-ip-10-0-1-7.ec2.internal"), "installer-*");
        assert_eq!(stable_name("metal3"), "metal3");
    }
}
