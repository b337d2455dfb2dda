//! The mechanisms that have no rules: webhooks, admission policies, quota and service accounts.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::char;
use nom::combinator::{opt, value};
use nom::sequence::{preceded, separated_pair, terminated};

use super::phrase::{bare_name, first_line, last_word, name_in, phrase, quoted_name, says, strip_closing};
use super::{Parsed, Site};
use crate::model::{Mechanism, Mode, Refusal};

fn denied_by(mechanism: Mechanism, mode: Mode, name: Option<String>) -> Refusal {
    Refusal { denied_by: name, ..Refusal::new(mechanism, mode) }
}

/// The text after a hook's own words: the rest of the line, Gatekeeper's further `[constraint]` lines, or the
/// indented paragraphs that Kyverno and others announce.
fn after_free_text(input: &str) -> &str {
    let (line, mut rest) = first_line(input);
    let mut indents = says(line, "following policies") || line.trim_end().ends_with(':');
    let mut blank = line.trim_matches([' ', ':']).is_empty();
    loop {
        let (line, after) = first_line(rest.trim_start_matches(['\r', '\n']));
        let policy_name = line.trim_end().ends_with(':') && !line.trim().contains(' ');
        let continues = blank || line.starts_with('[') || indents && (line.starts_with(' ') || policy_name);
        if line.is_empty() || !continues {
            return rest;
        }
        indents |= says(line, "following policies") || says(line, "for resource violation");
        blank &= line.trim().is_empty();
        rest = after;
    }
}

/// `admission webhook "<hook>" denied the request: <free text>`
pub fn webhook(site: &Site) -> Parsed {
    let name = alt((quoted_name, name_in('\''), bare_name.map(str::to_owned)));
    let (text, hook) = terminated(name, phrase("denied the request")).parse(site.after()).ok()?;
    let rest = phrase("without explanation")(text).map_or_else(|_| after_free_text(text), |(rest, ())| rest);
    Some((denied_by(Mechanism::Webhook, Mode::Enforce, Some(hook)), site.span_to(rest)))
}

/// `ValidatingAdmissionPolicy '<p>' with binding '<b>' denied request: <text>`, or its warning
pub fn policy(site: &Site) -> Parsed {
    // YAML doubles single quotes.
    let name = || preceded(opt(char('\'')), terminated(bare_name, (char('\''), opt(char('\'')))));
    let binding = (phrase("with binding '"), name());
    let verdict = alt((value(Mode::Enforce, phrase("denied request")), value(Mode::Warn, phrase(":"))));
    let (text, (policy, _, mode)) = (name(), opt(binding), verdict).parse(site.after()).ok()?;
    let mut span = site.span_to(first_line(text).1);
    if mode == Mode::Warn {
        let before = site.before();
        span.start -= before.len() - strip_closing(before, "Validation failed for")?.len();
    }
    Some((denied_by(Mechanism::Policy, mode, Some(policy.to_owned())), span))
}

/// `exceeded quota: <q>, requested: …`, and the other refusals of a ResourceQuota
pub fn quota(site: &Site) -> Parsed {
    let named = site.text[site.anchor.clone()].ends_with(':');
    let name = if named {
        Some(terminated(bare_name, alt((phrase(","), phrase(":")))).parse(site.after()).ok()?.1.to_owned())
    } else {
        alt((phrase("match these scopes"), phrase("consume"))).parse(site.after()).ok()?;
        None
    };
    Some((denied_by(Mechanism::Quota, Mode::Enforce, name), site.span_to(first_line(site.after()).1)))
}

/// `maximum cpu usage per Container is 2, but limit is 4`, and the other refusals of a LimitRange
pub fn limit_range(site: &Site) -> Parsed {
    let before = site.before();
    let (mut lead, resource) = last_word(before);
    if phrase("usage")(site.anchored()).is_ok() {
        lead = strip_closing(lead, "maximum").or_else(|| strip_closing(lead, "minimum"))?;
    }
    let mut refusal = denied_by(Mechanism::Quota, Mode::Enforce, Some(format!("LimitRange {resource}")));
    let mut span = site.span_to(first_line(site.after()).1);
    span.start -= before.len() - lead.len();
    // The anchor stands inside this sentence, so the envelope does not adjoin it.
    if let Some(named) = strip_closing(lead.trim_end().trim_end_matches('['), "is forbidden:") {
        let at = span.start - (lead.len() - named.len());
        span.start = super::envelope::read(&Site { anchor: at..at, ..*site }, &mut refusal);
    }
    Some((refusal, span))
}

/// `error looking up service account <ns>/<sa>: serviceaccount "<sa>" not found`, and its older wordings
pub fn service_account(site: &Site, enveloped: bool) -> Parsed {
    let account = || separated_pair(bare_name, phrase("/"), bare_name);
    let retry = |text| if phrase(", retry after")(text).is_ok() { first_line(text).1 } else { text };
    let (rest, namespace, name) = if phrase("No API token")(site.anchored()).is_ok() {
        let (rest, name) = quoted_name(site.after()).ok()?;
        (retry(rest), None, name)
    } else if phrase("error")(site.anchored()).is_ok() {
        let not_found = (phrase(": serviceaccount"), quoted_name, phrase("not found"));
        let (rest, (namespace, name)) = terminated(account(), opt(not_found)).parse(site.after()).ok()?;
        (rest, Some(namespace), name.to_owned())
    } else {
        let found = terminated(account(), phrase("was not found")).parse(site.after());
        let (rest, (namespace, name)) = found.ok().filter(|_| enveloped)?;
        (retry(rest), Some(namespace), name.to_owned())
    };
    let refusal = denied_by(Mechanism::ServiceAccount, Mode::Enforce, Some(name));
    Some((Refusal { namespace: namespace.map(str::to_owned), ..refusal }, site.span_to(rest)))
}
