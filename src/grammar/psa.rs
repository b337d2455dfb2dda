//! The messages of Pod Security Admission.

mod checks;

use nom::branch::alt;
use nom::character::complete::{char, digit1, multispace0};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::phrase::{
    bare_name, first_line, is_name_char, last_quoted, last_word, one_line, phrase, quoted_name, says, split_at_phrase,
    strip_closing,
};
use super::site::{Parsed, Site};
use crate::model::{Level, Mechanism, Mode, Refusal, Rule, Violation};

#[derive(Clone)]
struct Policy {
    level: Level,
    version: Option<String>,
}

/// `"restricted:v1.30"`
fn policy(input: &str) -> IResult<&str, Policy> {
    // Some pastes have lost their quotes, or have single ones.
    let unquoted = delimited((multispace0, opt(char('\''))), (bare_name, char(':'), bare_name), opt(char('\'')));
    alt((quoted_name, unquoted.map(|(level, _, version)| format!("{level}:{version}"))))
        .map_opt(|both| {
            let (level, version) = both.split_once(':')?;
            Some(Policy { level: level.parse().ok()?, version: Some(version.to_lowercase()) })
        })
        .parse(input)
}

/// `"latest" version of "baseline" PodSecurity profile`, the wording of 1.22
fn early_policy(input: &str) -> IResult<&str, Policy> {
    (quoted_name, phrase("version of"), quoted_name, phrase("PodSecurity profile"))
        .map_opt(|(version, (), level, ())| Some(Policy { level: level.parse().ok()?, version: Some(version) }))
        .parse(input)
}

fn refusal(mode: Mode, policy: Option<Policy>) -> Refusal {
    let (level, level_version) = policy.map_or((None, None), |policy| (Some(policy.level), policy.version));
    Refusal { level, level_version, ..Refusal::new(Mechanism::Psa, mode) }
}

/// What follows a headline's policy: `: <checks>`
fn with_checks(site: &Site, mut refusal: Refusal, after_policy: &str) -> Parsed {
    let rest = match phrase(":")(after_policy) {
        Ok((list, ())) => checks::read(list, &mut refusal),
        Err(_) => after_policy,
    };
    refusal.truncated |= refusal.violations.is_empty();
    Some((refusal, site.span_to(rest)))
}

/// A headline whose policy is cut off, or is not one that exists today. Prose has no quote here.
fn odd_headline(site: &Site, mode: Mode, after: &str) -> Parsed {
    if let Ok((rest, _)) = quoted_name.parse(after) {
        return with_checks(site, refusal(mode, None), rest);
    }
    let (line, rest) = first_line(after);
    let cut = line.trim_start().starts_with('"') || after.trim().is_empty() && says(site.before(), "is forbidden");
    cut.then(|| (Refusal { truncated: true, ..refusal(mode, None) }, site.span_to(rest)))
}

/// `violates PodSecurity "restricted:latest": <checks>`
pub fn violates(site: &Site) -> Parsed {
    match policy(site.after()) {
        Ok((rest, policy)) => with_checks(site, refusal(Mode::Enforce, Some(policy)), rest),
        Err(_) => odd_headline(site, Mode::Enforce, site.after()),
    }
}

/// Whether a level follows. The namespace's label `audit` has the same key as the audit annotation of old releases.
pub fn is_label_value(after_key: &str) -> bool {
    bare_name(after_key.trim_start_matches([':', '"', '\'', ' '])).is_ok_and(|(_, word)| word.parse::<Level>().is_ok())
}

/// Whether a client printed the text that follows as an API warning.
fn printed_as_warning(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before);
    says(line, "Warning:") || says(line, "warnings.go")
}

/// `would violate PodSecurity "restricted:latest": <checks>`. Only what precedes it tells a warning from an audit.
pub fn would_violate(site: &Site, audit_annotation: bool) -> Parsed {
    let mode = if audit_annotation && !printed_as_warning(site.before()) { Mode::Audit } else { Mode::Warn };
    match alt((preceded(phrase("PodSecurity"), policy), early_policy)).parse(site.after()) {
        Ok((rest, policy)) => with_checks(site, refusal(mode, Some(policy)), rest),
        Err(_) => odd_headline(site, mode, phrase("PodSecurity")(site.after()).ok()?.0),
    }
}

/// The header of the warnings that tightening a namespace's label gives. The pod lines below it need it.
pub struct Relabelling {
    namespace: Option<String>,
    policy: Option<Policy>,
}

/// `existing pods in namespace "shop" violate the new PodSecurity enforce level "restricted:latest"`
pub fn relabelling(site: &Site, header: &mut Option<Relabelling>) -> Parsed {
    let (rest, policy) = opt(policy).parse(site.after()).ok()?;
    let namespace = last_quoted(site.before()).map(|(_, namespace)| namespace);
    *header = Some(Relabelling { namespace: namespace.clone(), policy: policy.clone() });
    let next_line = first_line(rest.trim_start().trim_start_matches('"').trim_start()).0;
    let has_pod_line =
        next_line.match_indices(':').take(8).any(|(at, _)| checks::starts_with_reason(&next_line[at + 1..]));
    let alone = Refusal { namespace, truncated: true, ..refusal(Mode::Warn, policy) };
    (!has_pod_line).then(|| (alone, site.span_to(rest)))
}

/// `web-x7k2p (and 4 other pods):`, read backwards. Gives what precedes it, the pod and whether it stands for others.
fn pod_line(before: &str) -> Option<(&str, &str, bool)> {
    let named = strip_closing(before, ":")?;
    let others = named.rfind('(').filter(|at| {
        let count = delimited(phrase("(and"), (multispace0, digit1), phrase("other pod"));
        terminated(count, (opt(char('s')), char(')'))).parse(&named[*at..]).is_ok_and(|(rest, _)| rest.is_empty())
    });
    let (rest, pod) = last_word(&named[..others.unwrap_or(named.len())]);
    (!pod.is_empty() && !pod.eq_ignore_ascii_case("warning")).then_some((rest, pod, others.is_some()))
}

/// Checks with no headline: a pod line of a relabelled namespace, a message of 1.22, or the tail of a paste.
pub fn bare_checks(site: &Site, audit_annotation: bool, header: Option<&Relabelling>) -> Parsed {
    let before = site.before();
    let mut found = refusal(Mode::Warn, header.and_then(|header| header.policy.clone()));
    let mut start = site.anchor.start;
    if checks::starts_with_detail(site.anchored()) {
        let mode = if audit_annotation { Mode::Audit } else { Mode::Enforce };
        found = refusal(if printed_as_warning(before) { Mode::Warn } else { mode }, None);
    } else {
        let (rest, pod, stands_for_others) = pod_line(before)?;
        let warned = strip_closing(rest, "Warning:").is_some();
        let starts_line = rest.trim_end_matches([' ', '"']).ends_with(['\n', ']']);
        let plausible = stands_for_others || warned || header.is_some() && starts_line;
        if !plausible || !checks::starts_with_reason(site.anchored()) {
            return None;
        }
        start -= before.len() - rest.len();
        found.namespace = header.and_then(|header| header.namespace.clone());
        (found.resource, found.name) = (Some("pods".to_owned()), Some(pod.to_owned()));
    }
    let rest = checks::read(site.anchored(), &mut found);
    Some((found, start..site.span_to(rest).end))
}

/// `<pod> uses an inline volume provided by CSIDriver <d> and namespace <ns> has a pod security <mode> level that is
/// lower than <level>`
pub fn inline_volume(site: &Site) -> Parsed {
    let mut sentence = (
        terminated(bare_name, phrase("and namespace")),
        terminated(bare_name, phrase("has a pod security")),
        terminated(bare_name.map_res(str::parse::<Mode>), phrase("level that is lower than")),
        bare_name,
    );
    let (rest, (driver, namespace, mode, level)) = sentence.parse(site.after()).ok()?;
    let (before, pod) = last_word(site.before());
    let before = split_at_phrase(before, "pods \"").map_or(before, |(lead, _)| lead);
    let span = site.anchor.start - (site.before().len() - before.len())..site.span_to(rest).end;
    let violation = Violation {
        field: Some("volumes".to_owned()),
        value: Some(driver.to_owned()),
        values: vec!["csi".to_owned()],
        detail: Some(one_line(&site.text[site.span_to(rest)])),
        least_level: level.trim_end_matches('.').parse().ok(),
        ..Violation::new(Rule::VolumeType)
    };
    let found = Refusal {
        namespace: Some(namespace.to_owned()),
        resource: Some("pods".to_owned()),
        name: Some(pod.to_owned()).filter(|pod| !pod.is_empty()),
        violations: vec![violation],
        csi_driver: Some(driver.to_owned()),
        ..refusal(mode, None)
    };
    Some((found, span))
}

/// `A workload (…) was created in namespace "shop" but it did not match the PodSecurity "restricted" profile`, which an
/// alert says of audit findings. One that names no namespace, as the alert's own definition does, gives nothing.
pub fn alert(site: &Site) -> Parsed {
    let before = site.before();
    let (lead, namespace) =
        last_quoted(before).filter(|(_, name)| !name.is_empty() && name.chars().all(is_name_char))?;
    strip_closing(lead, "in namespace")?;
    let (rest, level) = terminated(quoted_name, phrase("profile")).parse(site.after()).ok()?;
    let policy = level.parse().ok().map(|level| Policy { level, version: None });
    let mut span = site.span_to(rest);
    span.start -= before.len() - lead.rfind("A workload").unwrap_or(lead.len());
    Some((Refusal { namespace: Some(namespace), ..refusal(Mode::Audit, policy) }, span))
}
