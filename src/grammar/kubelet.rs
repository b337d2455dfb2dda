//! The kubelet's refusals. The pod was admitted and exists, but a container will not start.

use nom::branch::alt;
use nom::bytes::complete::take_while_m_n;
use nom::character::complete::char;
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::phrase::{bare_name, first_line, one_line, phrase, quoted_name, split_at_phrase, unwrapped};
use super::site::{Parsed, Site};
use crate::model::{Mechanism, Mode, Problem, Refusal, Rule, Violation};

/// `(nobody)`
fn in_parentheses(input: &str) -> IResult<&str, String> {
    delimited(phrase("("), take_while_m_n(0, 256, |c| c != ')'), char(')')).map(unwrapped).parse(input)
}

/// The known sentences, from their anchor on. Gives what is wrong, and the user or sysctl where one is named.
fn sentence(input: &str) -> IResult<&str, (Problem, Option<String>)> {
    let root = value((Problem::ImageUserIsRoot, None), phrase("image will run as root"));
    let named_user = delimited(
        phrase("image has non-numeric user"),
        in_parentheses,
        opt(phrase(", cannot verify user is non-root")),
    );
    let explicit_root = value((Problem::Value, None), phrase("breaks non-root policy"));
    let windows = delimited(
        opt(phrase("Name")),
        in_parentheses,
        phrase("which will be regarded as root identity and will break non-root policy"),
    );
    let with_host = (phrase("not allowed with host"), bare_name, phrase("enabled")).map(|_| ());
    let sysctl = (quoted_name, alt((phrase("not allowlisted"), phrase("not whitelisted"), with_host)));
    let named_user = named_user.map(|user| (Problem::ImageUserIsName, Some(user)));
    let refused_value = windows.or(sysctl.map(|(name, ())| name)).map(|value| (Problem::Value, Some(value)));
    alt((root, named_user, explicit_root, refused_value)).parse(input)
}

/// ` (pod: "web-x7k2p_shop(<uid>)", container: web)`: the pod, its namespace and the container
fn tail(input: &str) -> IResult<&str, (String, String, String)> {
    let container = delimited(phrase(", container:"), take_while_m_n(1, 256, |c| c != ')'), char(')'));
    (preceded(phrase("(pod:"), quoted_name), container)
        .map_opt(|(pod, container)| {
            let (name, rest) = pod.split_once('_')?;
            Some((name.to_owned(), rest.split('(').next()?.to_owned(), unwrapped(container)))
        })
        .parse(input)
}

pub fn refusal(site: &Site, rule: Rule) -> Parsed {
    let mut refusal = Refusal::new(Mechanism::Kubelet, Mode::Enforce);
    let (rest, (problem, value)) = match sentence(site.after()) {
        Ok(known) => known,
        // "container's runAsUser" is common enough in prose to need its whole sentence.
        Err(_) if phrase("container's")(site.anchored()).is_ok() => return None,
        Err(_) => {
            let line = first_line(site.after()).0;
            let free = split_at_phrase(line, "(pod:").map_or(line, |(free, _)| free);
            refusal.truncated = rule != Rule::Apparmor && phrase("image has an invalid user id")(free).is_err();
            (&site.after()[free.len()..], (Problem::NotStated, None))
        }
    };
    let mut violation = Violation {
        problem,
        values: value.iter().filter(|_| rule == Rule::Sysctls).cloned().collect(),
        value,
        detail: Some(one_line(&site.text[site.span_to(rest)])),
        ..Violation::new(rule)
    };
    let (rest, tail) = opt(tail).parse(rest).ok()?;
    if let Some((pod, namespace, container)) = tail {
        (refusal.resource, refusal.name, refusal.namespace) = (Some("pods".to_owned()), Some(pod), Some(namespace));
        violation.container = Some(container);
    }
    refusal.violations.push(violation);
    Some((refusal, site.span_to(rest)))
}
