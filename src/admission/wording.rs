//! The sentences of a judgement.

use super::attempt::{Attempt, LevelSource};
use super::cluster::Grants;
use super::objection::Objection;
use super::platform::Platform;
use super::scc::{self, Scc};
use crate::model::Level;
use crate::model::pod::Pod;

/// A summary names this many faults, and counts the rest.
const MAX_FAULTS: usize = 4;

/// `a, b and c`
pub fn listed<T: AsRef<str>>(items: &[T]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [most @ .., last] => {
            format!("{} and {}", most.iter().map(T::as_ref).collect::<Vec<_>>().join(", "), last.as_ref())
        }
    }
}

/// Completes "it …". A fault of one container among several names that container.
pub fn faults(pod: &Pod, objections: &[Objection]) -> String {
    let mut seen = std::collections::HashSet::new();
    let distinct: Vec<_> = objections.iter().filter(|objection| seen.insert(&objection.phrase)).collect();
    let phrase = |objection: &&Objection| {
        let is_alone = objections.iter().filter(|other| other.phrase == objection.phrase).count() == 1;
        match objection.slot.filter(|_| is_alone && pod.containers().count() > 1) {
            Some(slot) => format!("{} (container {})", objection.phrase, pod.container(slot).name),
            None => objection.phrase.clone(),
        }
    };
    let shown = if distinct.len() == MAX_FAULTS + 1 { distinct.len() } else { MAX_FAULTS };
    let mut phrases: Vec<_> = distinct.iter().take(shown).map(phrase).collect();
    phrases.extend((distinct.len() > shown).then(|| format!("has {} more faults", distinct.len() - shown)));
    listed(&phrases)
}

/// A sentence as the second half of another.
pub fn continued(sentence: &str) -> String {
    match sentence.split_once(' ') {
        Some((first @ ("No" | "The"), rest)) => format!("{} {rest}", first.to_lowercase()),
        _ => sentence.to_owned(),
    }
}

pub fn admitted(attempt: &Attempt, scc: Option<&Scc>) -> String {
    let by_level = format!("Pod Security ({}) admits", attempt.level);
    match scc {
        Some(scc) => format!("The SCC {} takes the pod, and {by_level} it", scc.name),
        None if attempt.cluster.platform().has_sccs() => format!("SCC admission skips the pod, and {by_level} it"),
        None => format!("{by_level} the pod"),
    }
}

/// Every guess behind a verdict. `admitted` is the pod, if it got in.
pub fn assumptions(attempt: &Attempt, grants: &Grants, admitted: Option<&Pod>) -> Vec<String> {
    let (platform, name, level) = (attempt.cluster.platform(), attempt.workload.namespace, attempt.level);
    let mut all = Vec::new();
    if !platform.is_modelled() {
        let (oldest, newest) = (Platform::OLDEST, Platform::NEWEST);
        all.push(format!("{platform} is taken to act as the nearest of {oldest} to {newest}, whose rules are known."));
    }
    if !attempt.sees_namespace {
        all.push(format!("The namespace {name} is not in the input, so it is taken to have no labels."));
    }
    match attempt.level_source {
        LevelSource::Syncer => all.push(format!("The label syncer sets the namespace's level to {level}.")),
        LevelSource::Default if attempt.cluster.settings.default_level.is_none() => {
            all.push(format!("A namespace without a level enforces {level}, the default of {platform}."));
        }
        _ => {}
    }
    if !attempt.skips_sccs() {
        about_sccs(attempt, grants, &mut all);
    }
    for (_, volume, _) in attempt.csi_volumes().filter(|(.., needed)| needed.is_none() && level != Level::Privileged) {
        let driver = volume.driver.as_deref().unwrap_or("without a name");
        all.push(format!(
            "The CSIDriver {driver} is not in the input, and is taken to allow inline volumes at {level}."
        ));
    }
    if let Some(container) = admitted.and_then(left_to_the_image) {
        all.push(format!(
            "The image of the container {container} has a numeric USER other than 0; if not, the kubelet refuses it."
        ));
    }
    all
}

fn about_sccs(attempt: &Attempt, grants: &Grants, all: &mut Vec<String>) {
    let settings = &attempt.cluster.settings;
    if attempt.namespace.awaits_allocation() {
        let users = &attempt.allocation.users;
        all.push(format!("The namespace gets a typical range of ids, {}-{}.", users.start(), users.end()));
    }
    if settings.is_dump {
        all.push("A service account may use only the SCCs that the dump shows it to have or to have used.".to_owned());
    } else if settings.default_grants.is_none() {
        let defaults = listed(scc::granted_to_everyone(settings.platform));
        all.push(format!("A service account may use only {defaults}, and what the input grants it."));
    }
    all.extend(
        grants
            .unseen_role
            .iter()
            .map(|role| format!("The role {role} is not in the input, and is taken to grant no SCC.")),
    );
    if attempt.workload.kind == "Pod" && !attempt.pod.is_static() {
        all.push("Whoever creates the pod may use no more SCCs than its service account.".to_owned());
    }
    if attempt.pod.required_scc().is_some() && attempt.pin().is_none() {
        all.push(format!("{} ignores the pod's required-scc annotation.", settings.platform));
    }
}

/// A container that must not be root, and that nothing gives a UID.
fn left_to_the_image(pod: &Pod) -> Option<&str> {
    let of_pod = &pod.spec.security_context;
    let (_, container) = pod.containers().filter(|_| !pod.is_windows()).find(|(_, container)| {
        let own = &container.security_context;
        own.run_as_non_root.or(of_pod.run_as_non_root) == Some(true) && own.run_as_user.or(of_pod.run_as_user).is_none()
    })?;
    Some(&container.name)
}
