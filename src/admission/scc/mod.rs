//! Security context constraints: what one is, the defaults, their order, and what one does to a pod.

mod defaults;
mod definition;
mod mutate;
mod order;
mod provider;
mod seccomp;
mod validate;

pub use defaults::{LEAST_POWER_FIRST, defaults, granted_to_everyone};
pub use definition::{GroupStrategy, Scc, SeLinuxStrategy, Strategy, UserStrategy, volume_type};
pub use order::admission_order;
pub(super) use provider::Provider;
pub use seccomp::profiles_of;
pub(super) use validate::refuses_at_a_glance;

use super::objection::Objection;
use crate::model::pod::Pod;

/// The pod as the SCC leaves it, and what the SCC then objects to.
pub(super) fn apply(provider: &Provider, pod: &Pod) -> (Pod, Vec<Objection>) {
    let mutated = mutate::mutate(provider, pod);
    let objections = validate::validate(provider, pod, &mutated);
    (mutated, objections)
}
