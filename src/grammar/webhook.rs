//! The messages of admission webhooks.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{delimited, terminated};

use super::free_text::{after_line, after_paragraphs, reason};
use super::phrase::{bare_name, name_in, phrase, quoted_name, says};
use super::site::{Parsed, Site};
use super::wrapper;
use crate::model::{Mechanism, Mode, ReasonKind, Refusal};

/// What Gatekeeper's constraints speak of. Compilers and package managers also print `Warning: [name] text`.
const WORKLOAD_WORDS: [&str; 12] = [
    "container",
    "pod",
    "image",
    "label",
    "annotation",
    "volume",
    "host",
    "privilege",
    "root",
    "namespace",
    "replica",
    "deployment",
];

/// `admission webhook "<hook>" denied the request: <free text>`
pub fn denial(site: &Site) -> Parsed {
    let name = alt((quoted_name, name_in('\''), bare_name.map(str::to_owned)));
    let (text, hook) = terminated(name, phrase("denied the request")).parse(site.after()).ok()?;
    let (rest, reason) = match phrase("without explanation")(text) {
        Ok((rest, ())) => (rest, None),
        Err(_) => {
            let rest = after_paragraphs(text);
            (rest, reason(ReasonKind::RuleBroken, text, rest))
        }
    };
    let mut refusal = Refusal::without_rules(Mechanism::Webhook, Some(hook), reason);
    wrapper::read_kyverno_resource(&mut refusal);
    Some((refusal, site.span_to(rest)))
}

/// `Warning: [<constraint>] <text>`. It does not name the hook, so the constraint stands in `denied_by`.
pub fn gatekeeper_warning(site: &Site) -> Parsed {
    let (text, constraint) = delimited(opt(phrase("denied by")), bare_name, phrase("]")).parse(site.after()).ok()?;
    let rest = after_line(text);
    let reason = reason(ReasonKind::RuleBroken, text, rest)?;
    let is_from_a_client = site.anchored().starts_with("Warning: [") || site.anchored().starts_with("warnings.go");
    let is_object_name = !constraint.contains(|c: char| c.is_ascii_uppercase() || c == '_');
    if !is_from_a_client || !is_object_name || !WORKLOAD_WORDS.into_iter().any(|word| says(&reason.quote, word)) {
        return None;
    }
    let refusal = Refusal::without_rules(Mechanism::Webhook, Some(constraint.to_owned()), Some(reason));
    Some((Refusal { mode: Mode::Warn, ..refusal }, site.anchor.end - 1..site.span_to(rest).end))
}
