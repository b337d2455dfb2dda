//! Fixes for a refused pod, least power first. One that comes from a template is offered only if `admission` admits it.

mod checked;
mod denial;
mod edit;
mod grant;
mod merge_patch;
mod own_scc;
mod pod_change;
mod steps;
#[cfg(test)]
mod tests;

pub use checked::checked_fixes;
pub use denial::{Conclusion, Question, Situation, advise};
pub use edit::pin;
pub use grant::{Grant, grant};
pub use pod_change::change_pod;
