//! The question that is put to admission, and its answer.

use super::objection::Objection;
use crate::model::pod::Pod;
use crate::model::{Level, Mechanism, Rule, vocabulary};

#[derive(Debug, Clone, Copy)]
pub struct Workload<'a> {
    pub namespace: &'a str,
    /// The top-level kind, which says who asks for the pod.
    pub kind: &'a str,
    pub name: &'a str,
    pub pod: &'a Pod,
}

vocabulary! { "snake_case",
    /// Whether a workload gets its pod.
    Verdict {
        Admitted,
        Unknown,
        Refused,
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What refuses the pod, or would if nothing unseen lets it in.
    pub mechanism: Option<Mechanism>,
    /// The rules that the refusal's message would name. For SCC admission those are of every usable SCC.
    pub rules: Vec<Rule>,
    /// What stands in the way. For SCC admission, the objections of the usable SCC that comes closest.
    pub objections: Vec<Objection>,
    /// The SCC that was chosen, also where Pod Security then refuses.
    pub scc: Option<String>,
    /// The pod as Pod Security sees it: with its defaults, and what the chosen SCC filled in.
    pub pod: Pod,
    /// The level that the namespace enforces.
    pub level: Level,
    /// The strictest level that admits `pod`. Where no SCC was chosen, the pod is taken as `least_scc` leaves it.
    pub least_level: Level,
    /// The least powerful default SCC that admits the pod, whatever it is pinned to.
    pub least_scc: Option<String>,
    /// Each a sentence.
    pub assumptions: Vec<String>,
    /// Why, in one sentence.
    pub summary: String,
}
