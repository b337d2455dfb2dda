//! The messages of a ValidatingAdmissionPolicy.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::char;
use nom::combinator::{opt, value};
use nom::sequence::{preceded, terminated};

use super::free_text::{after_line, reason};
use super::phrase::{bare_name, phrase, quoted_name, says, split_at_phrase, strip_closing};
use super::site::{Parsed, Site};
use crate::model::{Mechanism, Mode, ReasonKind, Refusal};

/// The API server's words for a policy that gave no answer.
const FAILURES: [&str; 5] =
    ["resulted in error:", "compilation error:", "failed to configure", "cost budget", "cost limit exceeded"];

/// `ValidatingAdmissionPolicy '<p>' with binding '<b>' denied request: <text>`, or its warning
pub fn verdict(site: &Site) -> Parsed {
    // YAML doubles single quotes.
    let name = || preceded(opt(char('\'')), terminated(bare_name, (char('\''), opt(char('\'')))));
    let binding = (phrase("with binding '"), name());
    let verdict = alt((value(Mode::Enforce, phrase("denied request")), value(Mode::Warn, phrase(":"))));
    let (text, (policy, _, mode)) = (name(), opt(binding), verdict).parse(site.after()).ok()?;
    let rest = after_line(text);
    let mut span = site.span_to(rest);
    if mode == Mode::Warn {
        let before = site.before();
        span.start -= before.len() - strip_closing(before, "Validation failed for")?.len();
    }
    Some((refusal(policy, mode, &text[..text.len() - rest.len()]), span))
}

/// `{"message":"<text>","policy":"<p>","binding":"<b>","expressionIndex":0,…}`, read outwards from the policy
pub fn audit_entry(site: &Site) -> Parsed {
    let binding = (phrase("\",\"binding\":"), quoted_name, phrase(",\"expressionIndex\""));
    let (rest, policy) = terminated(bare_name, binding).parse(site.after()).ok()?;
    let end = rest.bytes().take(200).position(|byte| byte == b'}').map_or(0, |brace| brace + 1);
    let mut span = site.span_to(&rest[end..]);
    let mut text = "";
    if let Some((earlier, message)) = split_at_phrase(site.before(), "{\"message\":\"") {
        span.start -= site.before().len() - earlier.len();
        text = strip_closing(message, "\",").unwrap_or(message);
    }
    Some((refusal(policy, Mode::Audit, text), span))
}

fn refusal(policy: &str, mode: Mode, text: &str) -> Refusal {
    let failed = FAILURES.into_iter().any(|words| says(text, words));
    let kind = if failed { ReasonKind::PolicyFailed } else { ReasonKind::RuleBroken };
    Refusal { mode, ..Refusal::without_rules(Mechanism::Policy, Some(policy.to_owned()), reason(kind, text, "")) }
}
