//! The report as the message that a Slack webhook takes.
//!
//! Slack takes 50 blocks, 150 characters in a header and 3,000 in any other text. Nothing here can mention anyone.

use anyhow::Result;
use serde_json::{Value, json};

use super::content::Report;
use super::{verdict, wording};
use crate::detect::Change;
use crate::review::Finding;

/// These also keep the whole message under 13,000 characters, from where Slack has been seen to refuse one.
const MAX_CHANGES: usize = 12;
const MAX_STREAMS: usize = 4;
const MAX_NAME_LEN: usize = 120;
const MAX_SENTENCE_LEN: usize = 200;
const MAX_URL_LEN: usize = 250;
const MAX_PARAGRAPH_LEN: usize = 400;

pub fn render(report: &Report) -> Result<String> {
    let (answer, verdict) = (verdict::answer(report), inert(&verdict::verdict(report), MAX_SENTENCE_LEN));
    let mut blocks = vec![
        json!({ "type": "header", "text": { "type": "plain_text", "text": answer } }),
        section(&format!("*{verdict}*")),
    ];
    let changes = report.changes();
    blocks.extend(changes.iter().take(MAX_CHANGES).map(|(change, finding)| section(&describe(*change, finding))));
    if changes.len() > MAX_CHANGES {
        blocks.push(section(&format!("The page has {} more.", changes.len() - MAX_CHANGES)));
    }
    let notes: Vec<_> = notes(report).iter().map(|note| markup(&inert(note, MAX_PARAGRAPH_LEN))).collect();
    blocks.push(json!({ "type": "context", "elements": notes }));
    Ok(serde_json::to_string_pretty(&json!({ "text": format!("{answer}. {verdict}"), "blocks": blocks }))? + "\n")
}

fn describe(change: Change, finding: &Finding) -> String {
    let run = finding.example_url.as_deref().and_then(wording::web_link).map(|url| url.replace('&', "&amp;"));
    let run = run.filter(|url| url.len() <= MAX_URL_LEN).map(|url| format!(" <{url}|Example run>"));
    format!(
        "*{change}* `{}` ({}), `{}`\n{}{}",
        inert(&wording::name(finding), MAX_NAME_LEN),
        inert(wording::owner(finding), MAX_NAME_LEN),
        finding.id,
        inert(&wording::next_step(finding), MAX_SENTENCE_LEN),
        run.unwrap_or_default()
    )
}

/// How far the message can be trusted.
fn notes(report: &Report) -> Vec<String> {
    if let Some(nothing) = &report.coverage.nothing_selected {
        return nothing.sentences().into();
    }
    let streams = report.coverage.streams.iter().take(MAX_STREAMS);
    let streams =
        streams.map(|stream| format!("{} {}. {}", stream.payload, verdict::gate_label(stream), stream.trust()));
    streams.chain([report.coverage.summary()]).collect()
}

fn section(text: &str) -> Value {
    json!({ "type": "section", "text": markup(text) })
}

/// `verbatim` keeps Slack from finding mentions and links by itself.
fn markup(text: &str) -> Value {
    json!({ "type": "mrkdwn", "text": text, "verbatim": true })
}

/// The text on one line, without the characters that make a mention, a link or code, and cut to `max_len` bytes.
fn inert(value: &str, max_len: usize) -> String {
    let mut escaped = String::new();
    for character in crate::text::terminal(value).chars() {
        if escaped.len() >= max_len {
            return escaped + "…";
        }
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '@' => escaped.push_str("@\u{200b}"),
            '`' => escaped.push('\''),
            '\n' => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn text_mentions_nobody_and_is_cut_between_references() {
        assert_eq!(inert("<!channel> @here `x`", 100), "&lt;!channel&gt; @\u{200b}here 'x'");
        assert_eq!(inert("&&&", 6), "&amp;&amp;…");
    }
}
