//! Manifests and dumps to objects, each with its file and the line of every field, and on to top-level workloads.
//!
//! `files` finds the texts, `document` splits each and has `yaml` turn it into JSON, and `unwrap` takes the objects out
//! of lists and Templates. `owners` then finds the workloads, whose fields `validate` holds to their `shape`.
//! Bad input is data: it becomes a [`Problem`], and the rest is still read.

pub mod bundle;
mod document;
mod files;
pub mod kinds;
mod limits;
mod node;
mod object;
mod owners;
mod problem;
mod scalar;
mod shape;
mod template;
#[cfg(test)]
mod tests;
mod unwrap;
mod validate;
mod workload;
mod yaml;

pub use files::{Manifests, read};
pub use object::Object;
pub use owners::{proven_grants, workloads};
pub use problem::{Location, Problem, STANDARD_INPUT};
pub use workload::{Origin, Workload};
