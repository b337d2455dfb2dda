//! Message text to [`Refusal`]s.
//!
//! The text is cleaned (`clean`), searched for anchor phrases (`anchor`), and each anchor's parser reads outwards from
//! it. No input makes it fail or panic, time is linear in the text's length, and wording that it does not know is kept
//! as [`Rule::Other`](crate::model::Rule::Other).

mod anchor;
mod clean;
mod envelope;
mod event;
mod field_error;
mod free_text;
mod hint;
mod kubelet;
mod limits;
mod phrase;
mod policy;
mod psa;
mod request;
mod scc;
mod service_account;
mod site;
#[cfg(test)]
mod tests;
mod webhook;
mod wrapper;

use std::ops::Range;

use anchor::{Anchor, Anchors, Hit};
use clean::Cleaned;
pub use event::event_fact;
pub use hint::{may_hold_denial, may_start_denial};
use site::{Parsed, Site};

use crate::model::Refusal;

/// Finds every denial in `text`, in order.
///
/// The text may be a bare message, a log or a paste: escapes, colour codes, smart quotes and line wraps are seen
/// through. Look-alikes, such as RBAC refusals, give nothing.
///
/// ```
/// use denylens::{Level, Mechanism, Rule};
///
/// let found = denylens::parse(
///     r#"Error creating: pods "web-6d4cf56db6-x7k2p" is forbidden: violates PodSecurity "baseline:latest":
///        host namespaces (hostNetwork=true), hostPort (container "web" uses hostPort 80)"#,
/// );
/// assert_eq!(found[0].mechanism, Mechanism::Psa);
/// assert_eq!(found[0].level, Some(Level::Baseline));
/// assert_eq!(found[0].rules(), [Rule::HostNetwork, Rule::HostPorts]);
/// assert_eq!(found[0].violations[1].container.as_deref(), Some("web"));
///
/// assert!(denylens::parse(r#"pods is forbidden: User "ci" cannot list resource "pods""#).is_empty());
/// ```
pub fn parse(text: &str) -> Vec<Refusal> {
    scan(text).found.into_iter().map(|(refusal, _)| refusal).collect()
}

/// The denials of a text with their places in it, so that a reader can look at what surrounds them.
pub struct Scan<'a> {
    /// The cleaned text.
    pub text: std::borrow::Cow<'a, str>,
    pub found: Vec<(Refusal, Range<usize>)>,
}

/// What earlier anchors of the same text say about later messages.
#[derive(Default)]
struct Preamble {
    /// The last `is forbidden:`.
    envelope: Option<Range<usize>>,
    /// The end of the last phrase that says that what follows refused nothing.
    disclaimer: Option<usize>,
    /// The end of the last phrase with which SCC admission logs an error that it goes on after.
    logged_error: Option<usize>,
    /// The last phrase that says that an `exec` was refused.
    exec: Option<Range<usize>>,
    audit_annotation: bool,
    relabelling: Option<psa::Relabelling>,
}

impl Preamble {
    /// A disclaimer covers a message that starts this soon after it.
    const DISCLAIMER_REACH: usize = 400;

    /// Whether the message that starts here is known to have refused nothing. Each disclaimer covers one message.
    fn disclaims(&mut self, text: &str, start: usize) -> bool {
        // A line that ends in a closing quote is a whole record, and its disclaimer ends with it.
        let covers =
            |end: usize| start <= end + Self::DISCLAIMER_REACH && !text[end.min(start)..start].contains("\"\n");
        let was_only_logged = self.logged_error.take().is_some_and(|end| adjoins(text, end, start));
        self.disclaimer.take().is_some_and(covers) || was_only_logged
    }
}

pub fn scan(text: &str) -> Scan<'_> {
    let cleaned = Cleaned::new(text);
    let (mut anchors, mut searched) = (Anchors::of(&cleaned.text), 0);
    let (mut found, mut floor, mut preamble) = (Vec::new(), 0, Preamble::default());
    while let Some(hit) = &anchors.first_from(searched.max(floor)) {
        searched = hit.span.end;
        // A cut-off message must not run on into the next one. Free text may quote one, so it is not held back.
        let next = if hit.anchor.has_free_text() { None } else { anchors.headline_from(searched) };
        let enveloped =
            preamble.envelope.clone().filter(|envelope| adjoins(&cleaned.text, envelope.end, hit.span.start));
        let limit = next.unwrap_or(cleaned.text.len()).min(cleaned.enclosing_quote(hit.span.end, enveloped.is_some()));
        let site = Site { text: &cleaned.text[..limit], floor, anchor: hit.span.clone() };
        let Some((mut refusal, mut span)) = read(hit, &site, enveloped.is_some(), &mut preamble) else { continue };
        if let Some(envelope) = enveloped.filter(|envelope| (floor..span.start).contains(&envelope.start)) {
            span.start = envelope::read(&Site { anchor: envelope.start..span.start, ..site }, &mut refusal);
        } else if hit.anchor.has_free_text() && refusal.name.is_none() {
            wrapper::read(site.before(), &mut refusal);
        }
        floor = span.end;
        let is_exec = preamble.exec.take().is_some_and(|exec| adjoins(&cleaned.text, exec.end, span.start));
        refusal.request = request::of(&refusal, is_exec);
        if !preamble.disclaims(&cleaned.text, span.start) {
            refusal.message = phrase::one_line(&cleaned.text[span.clone()]);
            // A run may hold very many.
            refusal.violations.shrink_to_fit();
            refusal.unusable_sccs.shrink_to_fit();
            found.push((refusal, span));
        }
    }
    Scan { text: cleaned.text, found }
}

/// Whether only spacing, or the bracket of a list of errors, lies between two places.
fn adjoins(text: &str, end: usize, start: usize) -> bool {
    text.get(end..start).is_some_and(|gap| gap.len() < 200 && gap.chars().all(|c| c.is_whitespace() || c == '['))
}

fn read(hit: &Hit, site: &Site, enveloped: bool, preamble: &mut Preamble) -> Parsed {
    match hit.anchor {
        Anchor::Envelope => preamble.envelope = Some(hit.span.clone()),
        Anchor::Disclaimer => preamble.disclaimer = Some(hit.span.end),
        Anchor::LoggedError => preamble.logged_error = Some(hit.span.end),
        Anchor::Exec => preamble.exec = Some(hit.span.clone()),
        Anchor::AuditAnnotation => preamble.audit_annotation = !psa::is_label_value(site.after()),
        Anchor::Relabelling => return psa::relabelling(site, &mut preamble.relabelling),
        Anchor::Violates => return psa::violates(site),
        Anchor::WouldViolate => return psa::would_violate(site, preamble.audit_annotation),
        Anchor::Check => return psa::bare_checks(site, preamble.audit_annotation, preamble.relabelling.as_ref()),
        Anchor::InlineVolume => return psa::inline_volume(site),
        Anchor::Alert => return psa::alert(site),
        Anchor::List(mechanism) => return Some(scc::list(site, mechanism)),
        Anchor::ListEntry => return scc::headless_list(site),
        Anchor::Sentence(mechanism, rule) => return scc::sentence(site, mechanism, rule, enveloped),
        Anchor::Kubelet(rule) => return kubelet::refusal(site, rule),
        Anchor::Webhook => return webhook::denial(site),
        Anchor::GatekeeperWarning => return webhook::gatekeeper_warning(site),
        Anchor::Policy => return policy::verdict(site),
        Anchor::PolicyAudit => return policy::audit_entry(site),
        Anchor::Quota => return limits::quota(site),
        Anchor::LimitRange => return limits::limit_range(site),
        Anchor::ServiceAccount => return service_account::refusal(site, enveloped),
    }
    None
}
