//! The words that a webhook, a policy or a quota chooses itself, and where they end.

use super::phrase::{first_line, one_line, says};
use crate::model::{Reason, ReasonKind};

/// A reason is quoted up to this length. The message keeps the whole of it.
const MAX_QUOTE_LEN: usize = 600;

/// What the Java client prints on the same line after a message.
const CLIENT_ENDINGS: [&str; 2] = [". Received status: Status(", ", metadata=ListMeta("];

/// How the lines start that carry on a webhook's first sentence.
const CONTINUATIONS: [&str; 5] = ["Violations details:", "Details:", "Reason:", "- ", "* "];

/// The reason that `input` gives before a parser stopped and left `rest`. A blank text is none.
pub fn reason(kind: ReasonKind, input: &str, rest: &str) -> Option<Reason> {
    let mut quote = one_line(input[..input.len() - rest.len()].trim_start_matches([' ', ':', ',']));
    if quote.len() > MAX_QUOTE_LEN {
        quote.truncate(quote.floor_char_boundary(MAX_QUOTE_LEN));
        quote.push('…');
    }
    (!quote.is_empty()).then_some(Reason { kind, quote })
}

/// The text after a reason that takes one line.
pub fn after_line(input: &str) -> &str {
    let line = first_line(input).0;
    &input[CLIENT_ENDINGS.into_iter().filter_map(|ending| line.find(ending)).min().unwrap_or(line.len())..]
}

/// The text after a webhook's reason, which may go on with a list, with Gatekeeper's further `[constraint]` lines, or
/// with the indented paragraphs that Kyverno and others announce.
pub fn after_paragraphs(input: &str) -> &str {
    let mut rest = after_line(input);
    let line = &input[..input.len() - rest.len()];
    let mut indents = says(line, "following policies") || line.trim_end().ends_with(':');
    let mut blank = line.trim_matches([' ', ':']).is_empty();
    while rest.starts_with(['\r', '\n']) {
        let next = rest.trim_start_matches(['\r', '\n']);
        let adjoins = rest[..rest.len() - next.len()].matches('\n').count() == 1;
        let after = after_line(next);
        let line = &next[..next.len() - after.len()];
        let is_constraint =
            line.strip_prefix('[').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase()));
        let is_item = adjoins && CONTINUATIONS.iter().any(|start| line.trim_start().starts_with(start));
        let is_policy_name = line.trim_end().ends_with(':') && !line.trim().contains(' ');
        let is_indented = indents && (line.starts_with(' ') || is_policy_name);
        if line.is_empty() || !(blank || is_constraint || is_item || is_indented) {
            break;
        }
        indents |= says(line, "following policies") || says(line, "for resource violation");
        blank &= line.trim().is_empty();
        rest = after;
    }
    rest
}
