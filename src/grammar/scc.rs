//! The messages of SCC and PodSecurityPolicy admission: a list of entries, or one sentence.

use std::collections::HashSet;
use std::ops::Range;

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::field_error::{self, Head, Kind};
use super::phrase::{
    bare_name, first_line, has_ellipsis, one_line, phrase, quoted_name, says, split_at_phrase, strip_closing,
};
use super::site::{Parsed, Site};
use crate::model::{Mechanism, Mode, Refusal, Rule, Violation};

/// How far the next entry may be from the start of this one. The longest real entries print a Go struct.
const MAX_ENTRY_LEN: usize = 4096;

/// The last words of the known details. Where no bracket closes the list, they mark where the message ends.
const DETAIL_ENDINGS: [&str; 16] = [
    "allowed to be used",
    "is not allowed",
    "are not allowed",
    "may not be added",
    "may not be set",
    "allowed group",
    "but was not found",
    "set to false",
    "set to true",
    "must be true",
    "UID is forbidden",
    "required ranges",
    "on the securityContext",
    "`restricted` security context constraint",
    "must be read-only",
    "0]",
];

/// `unable to validate against any security context constraint: <list>`
pub fn list(site: &Site, mechanism: Mechanism) -> (Refusal, Range<usize>) {
    let mut refusal = Refusal::new(mechanism, Mode::Enforce);
    let after = site.after().strip_prefix('s').unwrap_or(site.after());
    let after = phrase(":")(after).map_or(after, |(rest, ())| rest);
    let empty = ["[]", "<nil>"].into_iter().find_map(|empty| phrase(empty)(after).ok());
    let rest = match (empty, phrase("[")(after)) {
        (Some((rest, ())), _) => rest,
        (None, Ok((entries, ()))) => read_entries(entries, true, &mut refusal),
        (None, Err(_)) => read_entries(after, false, &mut refusal),
    };
    // A cut list that shows only unusable SCCs does not prove that none was usable.
    if mechanism == Mechanism::Scc && refusal.violations.is_empty() && !refusal.truncated {
        refusal.violations.push(Violation::new(Rule::NoUsableScc));
    }
    (refusal, site.span_to(rest))
}

/// Entries whose headline was not pasted. They start at the first entry of the paragraph.
pub fn headless_list(site: &Site) -> Parsed {
    let named_provider = site.before().rfind("provider ").is_some_and(|at| {
        let from = site.anchor.start - (site.before().len() - at);
        field_error::head(&site.text[from..]).is_ok_and(|(rest, _)| site.text.len() - rest.len() >= site.anchor.end)
    });
    if !named_provider && phrase("not usable")(site.anchored()).is_err() {
        return None;
    }
    let reach = site.text.ceil_char_boundary(site.anchor.start.saturating_sub(4 * MAX_ENTRY_LEN)).max(site.floor);
    let from = site.text[reach..site.anchor.start].rfind("\n\n").map_or(reach, |blank| reach + blank);
    let starts_entry = |at: &usize| field_error::head.or(field_error::pathless_head).parse(&site.text[*at..]).is_ok();
    let start = word_starts(&site.text[from..site.anchor.end]).map(|at| from + at).find(starts_entry);
    let mut refusal = Refusal::new(Mechanism::Scc, Mode::Enforce);
    let Some(start) = start else {
        return Some((Refusal { truncated: true, ..refusal }, site.anchor.clone()));
    };
    let bracketed = site.text[..start].trim_end().ends_with('[');
    let rest = read_entries(&site.text[start..], bracketed, &mut refusal);
    if refusal.violations.is_empty() && !refusal.truncated && (bracketed || refusal.unusable_sccs.len() == 1) {
        refusal.violations.push(Violation::new(Rule::NoUsableScc));
    }
    refusal.truncated |= !bracketed;
    Some((refusal, start..site.span_to(rest).end.max(site.anchor.end)))
}

/// The places where an entry could start.
fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let parts_words = |byte: u8| byte <= b' ' || matches!(byte, b',' | b'[' | b'"' | b'`' | b'\'');
    (0..bytes.len()).filter(move |&at| {
        (bytes[at].is_ascii_alphabetic() || bytes[at] == b'.') && (at == 0 || parts_words(bytes[at - 1]))
    })
}

/// What ends an entry.
enum End<'a> {
    Next(&'a str, Head<'a>),
    /// The list's own bracket, and the text after it.
    Bracket(&'a str),
    Nothing,
}

/// Splits off the text of the entry that `input` is in.
fn entry_text(input: &str) -> (&str, End<'_>) {
    let bytes = &input.as_bytes()[..input.len().min(MAX_ENTRY_LEN)];
    let mut depth = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' if depth == 0 => return (&input[..at], End::Bracket(&input[at + 1..])),
            b']' => depth -= 1,
            b'a'..=b'z' | b'A'..=b'Z' | b'.' if at == 0 || bytes[at - 1] <= b' ' || bytes[at - 1] == b',' => {
                if let Ok((rest, head)) = field_error::head(&input[at..]) {
                    return (&input[..at], End::Next(rest, head));
                }
            }
            _ => {}
        }
    }
    (&input[..input.floor_char_boundary(bytes.len())], End::Nothing)
}

/// Where a last entry ends if no bracket says so, and whether it is whole.
fn open_end<'a>(head: &Head, text: &'a str) -> (&'a str, bool) {
    if matches!(head, Head::Unusable(_) | Head::Field { kind: Kind::RequiredAlone, .. }) {
        return ("", true);
    }
    let ranges = split_at_phrase(text, "ranges: [").and_then(|(_, rest)| Some(rest.split_once(']')?.1));
    let known = DETAIL_ENDINGS.into_iter().filter_map(|ending| Some(split_at_phrase(text, ending)?.1));
    match ranges.or(known.max_by_key(|rest| rest.len())) {
        Some(rest) => (&text[..text.len() - rest.len()], true),
        None => {
            let line = first_line(text).0;
            (line, says(line, "must be") && !says(line, "must be in") && !says(line, "must be set"))
        }
    }
}

/// Reads a list's entries into `refusal`, and returns the text after the list.
fn read_entries<'a>(input: &'a str, bracketed: bool, refusal: &mut Refusal) -> &'a str {
    let first = field_error::head.or(field_error::pathless_head).parse(input.trim_start());
    let (mut rest, mut head) = match first {
        Ok(first) => first,
        Err(_) => match entry_text(input) {
            (skipped, End::Next(rest, head)) if bracketed || !skipped.trim().contains('\n') => {
                refusal.truncated = true;
                (rest, head)
            }
            (text, end) => return unknown_list(input, text, end, bracketed, refusal),
        },
    };
    // Errors without a prefix belong to a usable SCC in the same run of entries between two unusable ones.
    let mut run_start = 0;
    let after = loop {
        let (mut text, end) = entry_text(rest);
        let mut after = "";
        match end {
            End::Next(..) => refusal.truncated |= has_ellipsis(text),
            End::Bracket(following)
                if bracketed || following.len() + text.len() + 1 == rest.len() && is_whole(&head, text) =>
            {
                refusal.truncated |= has_ellipsis(text);
                after = following;
            }
            _ => {
                let whole;
                (text, whole) = open_end(&head, text);
                after = &rest[text.len()..];
                refusal.truncated |= bracketed || !whole || after.starts_with([',', '…']) || after.starts_with("...");
            }
        }
        match head {
            Head::Unusable(name) => {
                infer_providers(&mut refusal.violations[run_start..]);
                run_start = refusal.violations.len();
                refusal.unusable_sccs.extend(name);
            }
            Head::Hint => refusal.fits_old_default_scc = true,
            Head::Field { provider, path, kind } => {
                let text = text.trim_end().trim_end_matches(',');
                refusal.violations.extend(field_error::violation(provider, path, kind, text));
            }
        }
        let End::Next(next_rest, next_head) = end else { break after };
        (rest, head) = (next_rest, next_head);
    };
    infer_providers(&mut refusal.violations[run_start..]);
    // Old releases repeat entries word for word.
    let mut seen = HashSet::with_capacity(refusal.violations.len());
    let fresh: Vec<bool> = refusal.violations.iter().map(|violation| seen.insert(violation)).collect();
    let mut fresh = fresh.into_iter();
    refusal.violations.retain(|_| fresh.next().unwrap_or(true));
    after
}

/// Whether an entry ends right before a bracket, which then closes a list whose opening was not pasted.
fn is_whole(head: &Head, text: &str) -> bool {
    open_end(head, text).0.trim() == text.trim()
}

/// A list without one entry that the grammar knows: cut off, or in new wording.
fn unknown_list<'a>(input: &'a str, text: &'a str, end: End<'a>, bracketed: bool, refusal: &mut Refusal) -> &'a str {
    let (text, rest) = match end {
        End::Bracket(rest) if bracketed => (text, rest),
        _ => first_line(input),
    };
    let closed = bracketed && input[text.len()..].starts_with(']');
    let stub = text.trim().trim_matches(['`', '"', '\'', '.', '…']);
    let starts_like_entry =
        ["provider", "spec.", "pod."].into_iter().any(|start| stub.starts_with(start) || start.starts_with(stub));
    refusal.truncated = !closed && (bracketed || starts_like_entry) || has_ellipsis(text);
    if !refusal.truncated {
        refusal.violations.push(Violation { detail: Some(one_line(text)), ..Violation::new(Rule::Other) });
    }
    if stub.is_empty() && !closed { input } else { rest }
}

fn infer_providers(run: &mut [Violation]) {
    let mut named = run.iter().filter_map(|violation| violation.provider.as_ref());
    let Some(only) = named.next().filter(|first| named.all(|other| other == *first)).cloned() else { return };
    for violation in run.iter_mut().filter(|violation| violation.provider.is_none()) {
        (violation.provider, violation.provider_inferred) = (Some(only.clone()), true);
    }
}

/// A refusal outside the list, such as `failed to retrieve the required SCC "x": … not found`.
pub fn sentence(site: &Site, mechanism: Mechanism, rule: Option<Rule>, enveloped: bool) -> Parsed {
    let (line, mut rest) = first_line(site.anchored());
    let mut rule = rule;
    let mut field = None;
    // The phrase may be wrapped, so it is looked for beyond the line.
    let near = &site.anchored()[..site.anchored().floor_char_boundary(400)];
    if let Some((_, after)) = split_at_phrase(near, "unable to find annotation openshift.io/sa.scc.")
        && let Ok((after, name)) = bare_name(after)
    {
        rule = Some(Rule::NamespaceAnnotation);
        field = Some(format!("openshift.io/sa.scc.{}", name.trim_end_matches('.')));
        if !says(line, "pre-allocated") {
            rest = &site.anchored()[near.len() - after.len()..];
        }
    } else if says(line, "unable to find pre-allocated") {
        rule = Some(Rule::NamespaceAnnotation);
    }
    // Any controller may say these words.
    if rule == Some(Rule::Other) && !enveloped && phrase("error fetching")(line).is_ok() {
        return None;
    }
    let span = site.anchor.start..site.span_to(rest).end.max(site.anchor.end);
    let text = &site.text[span.clone()];
    let namespace = ["fetching namespace", "for namespace", "in namespace"].into_iter().find_map(|words| {
        let name = preceded(opt(phrase(":")), quoted_name.or(bare_name.map(str::to_owned)));
        Some({ name }.parse(split_at_phrase(text, words)?.1).ok()?.1)
    });
    let annotations = Vec::from_iter(field.clone());
    let violations =
        rule.map(|rule| Violation { field, annotations, detail: Some(one_line(text)), ..Violation::new(rule) });
    let mut refusal = Refusal { namespace, ..Refusal::new(mechanism, Mode::Enforce) };
    refusal.violations.extend(violations);
    refusal.truncated = strip_closing(text, "…").is_some();
    Some((refusal, span))
}
