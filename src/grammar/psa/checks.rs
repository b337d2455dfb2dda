//! The list of checks in a Pod Security message: `reason (detail), reason (detail)`.

use nom::branch::alt;
use nom::bytes::complete::{take_while, take_while_m_n};
use nom::character::complete::{char, multispace0, satisfy};
use nom::combinator::{opt, recognize};
use nom::multi::separated_list1;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::admission::psa::{BASELINE_CAPABILITIES, Wording, wordings};
use crate::grammar::phrase::{
    first_line, has_ellipsis, no_match, one_line, phrase, quoted_name, says, some_text, split_at_phrase, squeezed,
    unwrapped,
};
use crate::model::{Level, Problem, Refusal, Rule, Violation};

/// Reads as many checks as there are into `refusal`, and returns the text after the last.
pub fn read<'a>(list: &'a str, refusal: &mut Refusal) -> &'a str {
    let (mut rest, mut next, mut expected) = (list, list, true);
    loop {
        let has_details = refusal.violations.last().is_some_and(|last| last.detail.is_some());
        let known = reason(next).map(|(after, reason)| (after, Ok(reason)));
        let Ok((after, reason)) =
            known.or_else(|_| unknown_reason(next, expected, has_details).map(|(rest, new)| (rest, Err(new))))
        else {
            // After a comma another check was due. What stands in its place is the start of one, or not ours.
            let (line, after) = first_line(next.trim_start());
            let cut = expected && (is_cut_reason(line) || line.is_empty());
            refusal.truncated |= cut;
            return if cut && !line.is_empty() { after } else { rest };
        };
        let (after, detail) = opt(detail).parse(after).unwrap_or((after, None));
        let (detail, closed) = detail.unwrap_or(("", true));
        refusal.truncated |= !closed || has_ellipsis(detail);
        match reason {
            Ok(reason) => add_violations(reason, detail, closed, refusal),
            Err(new) => refusal.violations.push(Violation {
                field: Some(one_line(new)),
                detail: some_text(detail).or_else(|| some_text(new)),
                ..Violation::new(Rule::Other)
            }),
        }
        if !closed {
            return after;
        }
        rest = after;
        (next, expected) = separator(rest, refusal);
    }
}

/// What stands between two checks: a comma, or the bullets and ellipses of a paste. Says whether it had a comma.
fn separator<'a>(input: &'a str, refusal: &mut Refusal) -> (&'a str, bool) {
    let filler = |c: char| c.is_whitespace() || matches!(c, ',' | '.' | '…' | '-' | '*' | '>' | '|');
    let taken: IResult<&str, &str> = take_while(filler).parse(input);
    let (rest, gap) = taken.unwrap_or((input, ""));
    refusal.truncated |= has_ellipsis(first_line(gap).0);
    (rest, gap.trim_start().starts_with(','))
}

/// Whether a reason may end here. Otherwise it was the start of something longer, such as `privileged: true`.
fn ends_reason(rest: &str) -> bool {
    let same_line = rest.trim_start_matches([' ', '\t']);
    same_line.is_empty() || same_line.starts_with(['(', ',', '\n', '\r', '"', '\'', '`', '…', '.'])
}

/// `hostPath volumes`
fn reason(input: &str) -> IResult<&str, &'static str> {
    let input = input.trim_start();
    for check in wordings() {
        if let Ok((rest, ())) = phrase(check.reason)(input) {
            let rest = rest.strip_prefix('s').unwrap_or(rest);
            if ends_reason(rest) {
                return Ok((rest, check.reason));
            }
        }
    }
    no_match(input)
}

pub fn starts_with_reason(input: &str) -> bool {
    reason(input).is_ok()
}

/// Whether a known reason follows with a detail that reads like Pod Security's, as prose does not.
pub fn starts_with_detail(input: &str) -> bool {
    let Ok((rest, (reason, ()))) = (reason, phrase("(")).parse(input) else { return false };
    let openings =
        ["container \"", "containers \"", "volume \"", "volumes \"", "pod or", "pod must", "pod set", "pod and"];
    let flags = ["hostNetwork=", "hostPID=", "hostIPC=", "container.apparmor", "forbidden annotation", "annotation"];
    reason == "forbidden sysctls" || openings.into_iter().chain(flags).any(|opening| phrase(opening)(rest).is_ok())
}

fn is_cut_reason(line: &str) -> bool {
    let stub = squeezed(line.trim_end_matches(['.', '…', '"', '\'', '`']));
    stub.len() < 40 && wordings().any(|check| squeezed(check.reason).starts_with(&stub))
}

/// A check that is newer than the table. It counts only where a check is due, since other text may follow a message.
fn unknown_reason(input: &str, expected: bool, needs_detail: bool) -> IResult<&str, &str> {
    let words = take_while_m_n(2, 80, |c: char| c.is_ascii_alphanumeric() || " =!-_./".contains(c));
    let (rest, new) = preceded(multispace0, recognize((satisfy(|c| c.is_ascii_alphabetic()), words))).parse(input)?;
    let on_a_later_line = input[..input.len() - input.trim_start().len()].contains('\n');
    let plausible = rest.starts_with('(') && new.ends_with(' ')
        || !needs_detail && ends_reason(rest) && !on_a_later_line && !is_cut_reason(new);
    if expected && plausible { Ok((rest, new)) } else { no_match(input) }
}

/// `(container "web" uses hostPort 80)`, and whether it was closed. One that is not ends with its line.
fn detail(input: &str) -> IResult<&str, (&str, bool)> {
    let (inner, _) = preceded(multispace0, char('(')).parse(input)?;
    let (mut depth, mut quoted) = (0, false);
    for at in memchr::memchr3_iter(b'(', b')', b'"', inner.as_bytes()) {
        match inner.as_bytes()[at] {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' => depth += 1,
            _ if depth > 0 => depth -= 1,
            _ => return Ok((&inner[at + 1..], (&inner[..at], true))),
        }
    }
    let (line, rest) = first_line(inner);
    Ok((rest, (line, false)))
}

/// `"a", "b"`
fn quoted_names(input: &str) -> IResult<&str, Vec<String>> {
    separated_list1(phrase(","), quoted_name).parse(input)
}

/// `pod or containers "a", "b"`, or `volume "data"`: the containers, if those are what the detail is about
fn subjects(input: &str) -> IResult<&str, Vec<String>> {
    let pod = (phrase("pod"), opt(alt((phrase("or"), phrase("and")))));
    let containers = preceded((phrase("container"), opt(phrase("s"))), quoted_names);
    let volumes = (phrase("volume"), opt(phrase("s")), quoted_names).map(|_| Vec::new());
    preceded(opt(pod), opt(alt((containers, volumes)))).map(Option::unwrap_or_default).parse(input)
}

/// The containers that AppArmor and seccomp annotation keys name: `container.apparmor.…kubernetes.io/web="…"`.
fn annotated_containers(detail: &str) -> Vec<String> {
    let text = unwrapped(detail);
    let keys = text.split("container.").skip(1).filter_map(|key| key.split_once("kubernetes.io/"));
    keys.filter_map(|(_, rest)| Some(rest.split_once('=')?.0.to_owned())).collect()
}

/// The refused values: the quoted list or the ports after the subjects, or the names of the sysctls.
fn values(check: &Wording, predicate: &str) -> Vec<String> {
    let bare = |list: &str| list.split(',').map(unwrapped).filter(|value| !value.is_empty()).collect();
    match check.rule {
        Rule::Sysctls => bare(predicate),
        Rule::HostPorts => bare(predicate.trim_start_matches(|c: char| !c.is_ascii_digit())),
        Rule::RunAsUser => vec!["0".to_owned()],
        _ if check.field == "metadata.annotations" || phrase("must set")(predicate).is_ok() => Vec::new(),
        _ => predicate.find('"').and_then(|at| quoted_names(&predicate[at..]).ok()).unwrap_or_default().1,
    }
}

fn add_violations(reason: &str, detail: &str, closed: bool, refusal: &mut Refusal) {
    // The capabilities check joins its two halves with a semicolon.
    if reason == "unrestricted capabilities"
        && let Some((first, second)) = split_at_phrase(detail, ";")
    {
        add_clause(reason, first, true, refusal);
        return add_clause(reason, second, closed, refusal);
    }
    add_clause(reason, detail, closed, refusal);
}

fn add_clause(reason: &str, detail: &str, closed: bool, refusal: &mut Refusal) {
    let (predicate, mut containers) = subjects(detail).unwrap_or((detail, Vec::new()));
    if matches!(reason, "forbidden AppArmor profile" | "seccompProfile") && predicate.contains('/') {
        containers.extend(annotated_containers(predicate));
        containers.sort();
        containers.dedup();
    }
    let rows = || wordings().filter(|check| check.reason == reason);
    let mut checks: Vec<_> = rows().filter(|check| says(predicate, check.when)).collect();
    if checks.is_empty() {
        checks.extend(rows().find(|check| check.when.is_empty() && (closed || check.rule != Rule::Other)));
    }
    for check in checks {
        for (rule, least, values) in refine(check, values(check, predicate)) {
            // Under `baseline` every failed check needs `privileged`. Without the detail, the table gives only a bound.
            let exact = least == Level::Privileged || closed && !detail.is_empty();
            let least_level =
                if refusal.level == Some(Level::Baseline) { Some(Level::Privileged) } else { exact.then_some(least) };
            let violation = Violation {
                field: Some(check.field.to_owned()).filter(|field| !field.is_empty()),
                value: (!values.is_empty()).then(|| values.join(", ")),
                detail: some_text(clipped(detail)),
                least_level,
                problem: problem(detail, predicate),
                volumes: volumes(detail),
                annotations: annotation_keys(predicate),
                values,
                ..Violation::new(rule)
            };
            let each = containers.iter().map(|name| Violation { container: Some(name.clone()), ..violation.clone() });
            let each: Vec<_> = each.take(MAX_CONTAINERS).collect();
            if each.is_empty() { refusal.violations.push(violation) } else { refusal.violations.extend(each) }
        }
    }
}

fn problem(detail: &str, predicate: &str) -> Problem {
    // Only an unset field is said to be missing from the `pod or container`.
    if phrase("must set")(predicate).is_ok() || phrase("pod or")(detail).is_ok() {
        Problem::Unset
    } else if predicate.trim().len() < "must not".len() {
        Problem::NotStated
    } else {
        Problem::Value
    }
}

/// The names in `volumes "a", "b" use …`
fn volumes(detail: &str) -> Vec<String> {
    preceded((phrase("volume"), opt(phrase("s"))), quoted_names).parse(detail).unwrap_or_default().1
}

/// The keys in `container.apparmor.security.beta.kubernetes.io/web="unconfined"`, which stand before `="`.
fn annotation_keys(predicate: &str) -> Vec<String> {
    let keys = clipped(predicate).split([' ', '"', '(']).filter_map(|word| word.strip_suffix('='));
    keys.filter(|key| key.contains(".kubernetes.io/")).map(str::to_owned).collect()
}

/// Each container's violation repeats the detail, so both are bounded to keep the result linear in the message.
const MAX_CONTAINERS: usize = 256;
const MAX_DETAIL_LEN: usize = 2048;

fn clipped(detail: &str) -> &str {
    &detail[..detail.floor_char_boundary(MAX_DETAIL_LEN)]
}

/// The rule and the least level of the two checks where they depend on the values.
fn refine(check: &Wording, values: Vec<String>) -> Vec<(Rule, Level, Vec<String>)> {
    match check.rule {
        Rule::CapabilitiesAdd if !values.iter().all(|name| BASELINE_CAPABILITIES.contains(&name.as_str())) => {
            vec![(check.rule, Level::Privileged, values)]
        }
        Rule::VolumeType if values.iter().any(|kind| kind.eq_ignore_ascii_case("hostPath")) => {
            let (host, others): (Vec<_>, Vec<_>) =
                values.into_iter().partition(|kind| kind.eq_ignore_ascii_case("hostPath"));
            let others = (!others.is_empty()).then_some((check.rule, check.least, others));
            [(Rule::HostPath, Level::Privileged, host)].into_iter().chain(others).collect()
        }
        _ => vec![(check.rule, check.least, values)],
    }
}
