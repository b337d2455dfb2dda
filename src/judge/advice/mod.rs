//! A breakage in words, and what to do about it.

pub mod fix;
mod least;
mod patch;

pub use fix::Fix;
pub use least::Least;

use super::cause::Facts;
use crate::model::{Cause, Mode, plain_words};

/// `a, b and c`
fn listed<T: AsRef<str>>(items: &[T]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [most @ .., last] => {
            format!("{} and {}", most.iter().map(T::as_ref).collect::<Vec<_>>().join(", "), last.as_ref())
        }
    }
}

/// What was refused and why, in a sentence or two.
pub fn summary(facts: &Facts, cause: Option<Cause>) -> String {
    let refusal = facts.refusal;
    let named = refusal.level.map(|level| level.to_string()).or(refusal.denied_by.clone());
    let verb = if refusal.mode == Mode::Enforce { "refused" } else { "objected to" };
    let object = match refusal.resource.as_deref() {
        _ if refusal.request == crate::model::Request::Exec => "an exec into the pod",
        Some("pods") | None => "the pod",
        Some(_) => "the request",
    };
    let mut text = plain_words(refusal.mechanism).to_owned();
    text.extend(named.map(|name| format!(" ({name})")));
    text += &format!(" {verb} {object}");
    let rules: Vec<_> = facts.rules().into_iter().map(plain_words).collect();
    if !rules.is_empty() {
        text += &format!(": it {}", listed(&rules));
    }
    match cause {
        Some(Cause::Other) => text + ".",
        Some(cause) => format!("{text}. Cause: {}.", plain_words(cause)),
        None => text + ". There is too little evidence to name the cause.",
    }
}
