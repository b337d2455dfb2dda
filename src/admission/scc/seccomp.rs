//! Seccomp profiles under the names that SCCs and annotations give them, such as `runtime/default`.

use crate::model::pod::{CONTAINER_SECCOMP, POD_SECCOMP, Pod, Profile, Slot};

pub fn name_of(profile: &Profile) -> String {
    match profile.r#type.as_str() {
        "RuntimeDefault" => "runtime/default".to_owned(),
        "Localhost" => format!("localhost/{}", profile.localhost_profile.as_deref().unwrap_or_default()),
        other => other.to_lowercase(),
    }
}

pub fn named(name: &str) -> Profile {
    let localhost_profile = name.strip_prefix("localhost/").map(str::to_owned);
    let kind = match name {
        "runtime/default" | "docker/default" => "RuntimeDefault",
        _ if localhost_profile.is_some() => "Localhost",
        _ => "Unconfined",
    };
    Profile { r#type: kind.to_owned(), localhost_profile }
}

/// The annotation that sets the profile of the pod, or of one container.
pub fn annotation_key(pod: &Pod, slot: Option<Slot>) -> String {
    slot.map_or(POD_SECCOMP.to_owned(), |slot| format!("{CONTAINER_SECCOMP}{}", pod.container(slot).name))
}

/// The profiles that the pod and its containers set themselves. An annotation wins over the field.
pub fn profiles_of(pod: &Pod) -> impl Iterator<Item = (Option<Slot>, String)> {
    pod.contexts().filter_map(|(slot, context)| {
        let annotated = pod.annotation(&annotation_key(pod, slot)).filter(|name| !name.is_empty()).map(named);
        Some((slot, name_of(annotated.as_ref().or(context.seccomp_profile.as_ref())?)))
    })
}
