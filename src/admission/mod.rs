//! How OpenShift admits a pod, with no I/O.
//!
//! A [`Cluster`] is [`Settings`] and the [`Objects`] that could be seen. [`judge`] takes a workload through the API
//! server's steps: defaults, the choice of an SCC, its mutation, then Pod Security on the result. Every guess is listed
//! in the [`Judgement`], and a refusal that rests on something unseen is `unknown`.

mod attempt;
mod change;
mod cluster;
mod decide;
mod judgement;
mod namespace;
mod objection;
mod objects;
mod platform;
pub mod psa;
mod rbac;
pub mod scc;
pub mod syncer;
#[cfg(test)]
pub mod tests;
mod wording;

pub use attempt::{first_admitting, least_scc, needs, objections_under, scc_objections};
pub use change::{Change, ChangedWorkload};
pub use cluster::{Cluster, Settings};
pub use decide::{is_admitted, judge};
pub use judgement::{Judgement, Verdict, Workload};
pub use namespace::{ENFORCE, Namespace, SYNC_LABEL};
pub use objection::{Mend, Objection};
pub use objects::{KINDS, Objects};
pub use platform::Platform;
pub use wording::listed;
