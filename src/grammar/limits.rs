//! The refusals of a ResourceQuota and of a LimitRange.

use nom::Parser;
use nom::branch::alt;
use nom::sequence::terminated;

use super::envelope;
use super::free_text::{after_line, reason};
use super::phrase::{bare_name, last_word, phrase, says, strip_closing};
use super::site::{Parsed, Site};
use crate::model::{Mechanism, ReasonKind, Refusal};

/// `exceeded quota: <q>, requested: …`, and the other refusals of a ResourceQuota
pub fn quota(site: &Site) -> Parsed {
    let starts_with = |words| phrase(words)(site.anchored()).is_ok();
    let (text, name, kind) = if starts_with("insufficient") {
        alt((phrase("match these scopes"), phrase("consume"))).parse(site.after()).ok()?;
        (site.anchored(), None, ReasonKind::QuotaMissing)
    } else {
        let (text, name) = terminated(bare_name, alt((phrase(","), phrase(":")))).parse(site.after()).ok()?;
        let kind = if starts_with("status unknown") {
            ReasonKind::QuotaNotReady
        } else if phrase("must specify")(text).is_ok() {
            ReasonKind::ResourcesUnset
        } else {
            ReasonKind::QuotaExceeded
        };
        (text, Some(name.to_owned()), kind)
    };
    let rest = after_line(if name.is_some() { text } else { site.after() });
    Some((Refusal::without_rules(Mechanism::Quota, name, reason(kind, text, rest)), site.span_to(rest)))
}

/// `maximum cpu usage per Container is 2, but limit is 4`, and the other refusals of a LimitRange
pub fn limit_range(site: &Site) -> Parsed {
    let before = site.before();
    let (mut lead, resource) = last_word(before);
    if phrase("usage")(site.anchored()).is_ok() {
        lead = strip_closing(lead, "maximum").or_else(|| strip_closing(lead, "minimum"))?;
    }
    let mut span = site.span_to(after_line(site.after()));
    span.start -= before.len() - lead.len();
    let text = site.text[span.clone()].trim_end_matches(']');
    let name = format!("LimitRange {resource}");
    let mut refusal = Refusal::without_rules(Mechanism::Quota, Some(name), reason(broken_bound(text), text, ""));
    // The anchor stands inside this sentence, so the envelope does not adjoin it.
    if let Some(named) = strip_closing(lead.trim_end().trim_end_matches('['), "is forbidden:") {
        let at = span.start - (lead.len() - named.len());
        span.start = envelope::read(&Site { anchor: at..span.start, ..*site }, &mut refusal);
    }
    Some((refusal, span))
}

fn broken_bound(text: &str) -> ReasonKind {
    let kinds = [("minimum", ReasonKind::BelowMinimum), ("maximum", ReasonKind::AboveMaximum)];
    let mut broken = kinds.into_iter().filter(|(word, _)| says(text, word));
    match (broken.next(), broken.next()) {
        _ if says(text, "is specified") && !says(text, ", but") => ReasonKind::ResourcesUnset,
        (Some((_, kind)), None) if !says(text, "ratio per") => kind,
        _ => ReasonKind::OutsideLimitRange,
    }
}
