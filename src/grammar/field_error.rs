//! One entry of an SCC or PodSecurityPolicy list: `provider restricted-v2: .containers[0].runAsUser: Invalid value: …`.

use nom::branch::alt;
use nom::bytes::complete::{take_while_m_n, take_while1};
use nom::character::complete::{multispace0, multispace1};
use nom::combinator::{opt, recognize, value, verify};
use nom::multi::fold_many_m_n;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::phrase::{
    bare_name, first_letter, is_name_char, no_match, phrase, quoted_name, says, some_text, split_at_phrase, unwrapped,
};
use crate::model::{Problem, Rule, Violation};

/// The start of an entry. Its text runs from there to the start of the next.
pub enum Head<'a> {
    /// `provider "anyuid": Forbidden: not usable by user or serviceaccount`
    Unusable(Option<String>),
    /// `no access to scc/restricted: Forbidden:`, which is a hint and not a rule
    Hint,
    Field {
        provider: Option<String>,
        path: &'a str,
        kind: Kind,
    },
}

/// What follows the path of a field entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `Invalid value: <value>: <detail>`
    Invalid,
    /// `Required value: <detail>`
    Required,
    /// `Required value`, with nothing after it
    RequiredAlone,
    /// `Forbidden: <detail>`
    Forbidden,
}

pub fn head(input: &str) -> IResult<&str, Head<'_>> {
    let not_usable = || phrase("Forbidden: not usable by user or serviceaccount");
    // Builds before 4.8 print the colon twice.
    let unusable = delimited(
        phrase("provider"),
        quoted_name.or(bare_name.map(str::to_owned)),
        (phrase(":"), opt(phrase(":")), not_usable()),
    );
    let provider = delimited(phrase("provider"), preceded(multispace0, wrapped(is_name_char)), phrase(":"));
    let field = (opt(provider), preceded(multispace0, path), preceded(phrase(":"), kind));
    alt((
        unusable.map(|name| Head::Unusable(Some(name))),
        not_usable().map(|()| Head::Unusable(None)),
        (phrase("no access to scc/"), opt((wrapped(is_name_char), phrase(":"), opt(kind)))).map(|_| Head::Hint),
        field.map(|(provider, path, kind)| Head::Field { provider: provider.map(unwrapped), path, kind }),
    ))
    .parse(input)
}

/// The head of an entry whose path was cut off by the start of a paste.
pub fn pathless_head(input: &str) -> IResult<&str, Head<'_>> {
    phrase("Invalid value:").map(|()| Head::Field { provider: None, path: "", kind: Kind::Invalid }).parse(input)
}

fn kind(input: &str) -> IResult<&str, Kind> {
    alt((
        value(Kind::Invalid, (phrase("Invalid value"), opt(phrase(":")))),
        value(Kind::Required, phrase("Required value:")),
        value(Kind::RequiredAlone, phrase("Required value")),
        value(Kind::Forbidden, phrase("Forbidden:")),
    ))
    .parse(input)
}

/// A word that a line wrap may have split. A single space is a real one.
fn wrapped<'a>(
    belongs: impl Fn(char) -> bool + Copy,
) -> impl Parser<&'a str, Output = &'a str, Error = nom::error::Error<&'a str>> {
    let piece = move || take_while_m_n(1, 256, belongs);
    recognize((piece(), fold_many_m_n(0, 3, (wrap, piece()), || (), |(), _| ())))
}

fn wrap(input: &str) -> IResult<&str, &str> {
    verify(multispace1, |gap: &str| gap != " ").parse(input)
}

/// `spec.containers[0].securityContext.privileged`
fn path(input: &str) -> IResult<&str, &str> {
    const ROOTS: [&str; 10] = [
        ".",
        "spec.",
        "pod.",
        "metadata.",
        "securityContext",
        "capabilities",
        "fsGroup",
        "supplementalGroups",
        "seLinuxOptions",
        "volumes",
    ];
    let in_path = |c: char| is_name_char(c) || matches!(c, '[' | ']' | '/');
    // Only a known root may be followed by a wrap. Otherwise the last word of a detail would join the next line's path.
    let letter = first_letter(input);
    if ROOTS.iter().any(|root| root.bytes().next() == letter && phrase(root)(input).is_ok()) {
        return recognize(terminated(wrapped(in_path), opt(wrap))).parse(input);
    }
    if !input.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return no_match(input);
    }
    take_while1(in_path).parse(input)
}

/// Rules by the end of the path, without indices.
const BY_PATH: &[(&str, Rule)] = &[
    ("hostnetwork", Rule::HostNetwork),
    ("hostpid", Rule::HostPid),
    ("hostipc", Rule::HostIpc),
    ("hostusers", Rule::HostUsers),
    ("hostport", Rule::HostPorts),
    ("pathprefix", Rule::HostPath),
    ("readonly", Rule::HostPath),
    ("volumes", Rule::VolumeType),
    ("driver", Rule::VolumeType),
    ("privileged", Rule::Privileged),
    ("allowprivilegeescalation", Rule::PrivilegeEscalation),
    ("capabilities.add", Rule::CapabilitiesAdd),
    ("capabilities.drop", Rule::CapabilitiesDrop),
    ("capabilities", Rule::CapabilitiesDrop),
    ("runasuser", Rule::RunAsUser),
    ("runasgroup", Rule::RunAsGroup),
    ("runasnonroot", Rule::RunAsNonRoot),
    ("fsgroup", Rule::FsGroup),
    ("supplementalgroups", Rule::SupplementalGroups),
    ("selinuxoptions", Rule::Selinux),
    ("selinuxoptions.level", Rule::Selinux),
    ("selinuxoptions.role", Rule::Selinux),
    ("selinuxoptions.type", Rule::Selinux),
    ("selinuxoptions.user", Rule::Selinux),
    ("readonlyrootfilesystem", Rule::ReadOnlyRootFs),
    ("sysctls", Rule::Sysctls),
    ("procmount", Rule::ProcMount),
];

/// Rules by words of the entry, for paths that are missing or say too little.
const BY_WORDS: &[(&str, Rule)] = &[
    ("hostPath volumes are", Rule::HostPath),
    ("volumes are not allowed", Rule::VolumeType),
    ("Host network is", Rule::HostNetwork),
    ("Host PID is", Rule::HostPid),
    ("Host IPC is", Rule::HostIpc),
    ("Host Users must", Rule::HostUsers),
    ("Host port", Rule::HostPorts),
    ("Privileged containers", Rule::Privileged),
    ("privilege escalation", Rule::PrivilegeEscalation),
    ("capability may not", Rule::CapabilitiesAdd),
    ("required to be dropped", Rule::CapabilitiesDrop),
    ("seccomp", Rule::Seccomp),
    ("AppArmor", Rule::Apparmor),
    ("UID", Rule::RunAsUser),
    ("must be in the ranges: [{", Rule::RunAsGroup),
    ("must be in the ranges", Rule::RunAsUser),
];

fn classify(path: &str, text: &str) -> Rule {
    let path = path.to_ascii_lowercase();
    if path.contains("annotations") {
        let by_key = [("seccomp.security", Rule::Seccomp), ("apparmor.security", Rule::Apparmor)];
        return by_key.into_iter().find(|(key, _)| path.contains(key)).map_or(Rule::Other, |(_, rule)| rule);
    }
    let bare = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '[' || c == ']');
    let is_last = |end: &str| bare.strip_suffix(end).is_some_and(|stem| stem.is_empty() || stem.ends_with('.'));
    match BY_PATH.iter().find(|(end, _)| is_last(end)) {
        Some((_, Rule::VolumeType)) if says(text, "hostPath") && !says(text, "unknown volume") => Rule::HostPath,
        Some((_, rule)) => *rule,
        // A whole path that is new is new wording, whatever its detail resembles.
        None if path.contains('.') && !bare.ends_with("securitycontext") && says(&path, "containers") => Rule::Other,
        None => BY_WORDS.iter().find(|(words, _)| says(text, words)).map_or(Rule::Other, |(_, rule)| *rule),
    }
}

/// Splits `999: must be in the ranges: […]` at the first colon that is outside quotes and brackets.
fn split_value(text: &str) -> (&str, &str) {
    if let Some((value, detail)) = split_at_phrase(text, ", Details:") {
        return (value, detail);
    }
    let (mut depth, mut quoted) = (0_i32, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'[' | b'{' | b'(' => depth += 1,
            b']' | b'}' | b')' => depth -= 1,
            b':' if depth <= 0 => return (&text[..at], &text[at + 1..]),
            _ => {}
        }
    }
    (text, "")
}

/// The violation of a field entry, given the text after its head. A cut that hides the rule gives none.
pub fn violation(provider: Option<String>, path: &str, kind: Kind, text: &str) -> Option<Violation> {
    let path = unwrapped(path);
    let (value, detail) = if kind == Kind::Invalid { split_value(text) } else { ("", text) };
    let rule = classify(&path, text);
    if rule == Rule::VolumeType && detail.is_empty() && value.matches('"').count() < 2 {
        return None;
    }
    let container = phrase("UID on container")(detail).ok().and_then(|(rest, ())| rest.split_whitespace().next());
    let by_key = path.split_once("container.").and_then(|(_, key)| key.split_once("kubernetes.io/"));
    Some(Violation {
        container: container.or(by_key.map(|(_, name)| name.trim_end_matches(']'))).map(str::to_owned),
        provider,
        field: Some(path.trim_start_matches('.').to_owned()).filter(|path| !path.is_empty()),
        value: some_text(value.trim().trim_matches(['"', '\''])),
        detail: some_text(detail),
        problem: problem(kind, value, detail),
        values: values(rule, value, detail),
        ..Violation::new(rule)
    })
}

fn problem(kind: Kind, value: &str, detail: &str) -> Problem {
    match kind {
        Kind::Required | Kind::RequiredAlone => Problem::Unset,
        Kind::Invalid if value.trim().trim_matches('"') == "null" => Problem::Unset,
        Kind::Forbidden if says(detail, "may not be set") => Problem::Present,
        Kind::Invalid | Kind::Forbidden => Problem::Value,
    }
}

/// The refused values one by one, under the names that a pod's spec gives them.
fn values(rule: Rule, value: &str, detail: &str) -> Vec<String> {
    let value = unwrapped(value);
    match rule {
        // `999`, `[]int64{1000, 2000}` or `[1000,2000]`
        Rule::RunAsUser | Rule::RunAsGroup | Rule::FsGroup | Rule::SupplementalGroups | Rule::HostPorts => {
            let numbers = value.trim_start_matches("[]int64").split(|c: char| !c.is_ascii_digit());
            numbers.filter(|number| !number.is_empty()).map(str::to_owned).collect()
        }
        Rule::Seccomp => {
            let types =
                [("unconfined", "Unconfined"), ("localhost/", "Localhost"), ("runtime/default", "RuntimeDefault")];
            let named = types.into_iter().filter(|(profile, _)| phrase(profile)(detail).is_ok());
            named.map(|(_, name)| name.to_owned()).collect()
        }
        Rule::Sysctls => detail.split('"').nth(1).map(unwrapped).into_iter().collect(),
        Rule::CapabilitiesAdd | Rule::VolumeType | Rule::HostPath | Rule::Selinux => {
            some_text(value.trim_matches(['"', '\''])).into_iter().collect()
        }
        _ => Vec::new(),
    }
}
