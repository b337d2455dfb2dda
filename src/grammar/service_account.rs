//! The refusals of service account admission.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{separated_pair, terminated};

use super::free_text::{after_line, reason};
use super::phrase::{bare_name, phrase, quoted_name};
use super::site::{Parsed, Site};
use crate::model::{Mechanism, ReasonKind, Refusal};

/// `error looking up service account <ns>/<sa>: serviceaccount "<sa>" not found`, and its older wordings
pub fn refusal(site: &Site, enveloped: bool) -> Parsed {
    let account = || separated_pair(bare_name, phrase("/"), bare_name);
    let after_retry = |text| if phrase(", retry after")(text).is_ok() { after_line(text) } else { text };
    let (rest, namespace, name, kind) = if phrase("No API token")(site.anchored()).is_ok() {
        let (rest, name) = quoted_name(site.after()).ok()?;
        (after_retry(rest), None, name, ReasonKind::TokenMissing)
    } else if phrase("error")(site.anchored()).is_ok() {
        let not_found = (phrase(": serviceaccount"), quoted_name, phrase("not found"));
        let (rest, (namespace, name)) = terminated(account(), opt(not_found)).parse(site.after()).ok()?;
        (rest, Some(namespace), name.to_owned(), ReasonKind::AccountMissing)
    } else {
        let found = terminated(account(), phrase("was not found")).parse(site.after());
        let (rest, (namespace, name)) = found.ok().filter(|_| enveloped)?;
        (after_retry(rest), Some(namespace), name.to_owned(), ReasonKind::AccountMissing)
    };
    let refusal = Refusal::without_rules(Mechanism::ServiceAccount, Some(name), reason(kind, site.anchored(), rest));
    Some((Refusal { namespace: namespace.map(str::to_owned), ..refusal }, site.span_to(rest)))
}
