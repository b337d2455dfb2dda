//! A denial in words: what was refused, what the pod needs, and what to do.
//!
//! Where the template is known and the engine gives the same refusal for it (`replay`), the needs are exact and only
//! fixes that the engine admits are offered. Otherwise both come from the message, and the fix says that it is unchecked.

mod by_cause;
mod by_message;
mod kubelet;
mod needs;
mod question;
mod replay;
mod situation;
mod summary;
mod without_rules;

pub use needs::Needs;
pub use question::{Conclusion, Question};
use replay::Replay;
pub use situation::Situation;

pub struct Advice {
    pub summary: String,
    pub fix: String,
    pub needs: Needs,
}

pub fn advise(situation: &Situation, conclusion: Conclusion) -> Advice {
    let replay = Replay::of(situation);
    let needs = Needs::of(situation, replay.as_ref());
    Advice {
        summary: summary::of(situation, conclusion),
        fix: by_cause::fix(situation, conclusion, replay.as_ref(), &needs),
        needs,
    }
}
