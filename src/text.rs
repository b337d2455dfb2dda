//! Keeps text from artifacts and flags as text, in a terminal and in Markdown.

use std::borrow::Cow;

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(c: char) -> bool {
    c.is_control() && c != '\n' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with what a terminal would act on spelled out, as `\u{1b}`. Line feeds stay.
pub fn terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The text on one line, with no markup, link reference or mention left in it.
pub fn markdown(text: &str) -> String {
    let (text, mut escaped) = (terminal(text), String::new());
    let mut chars = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        // An underscore inside a word is not emphasis.
        let within_word = previous.is_alphanumeric() && chars.peek().is_some_and(|next| next.is_alphanumeric());
        match c {
            '\n' => escaped.push(' '),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' if !within_word => escaped.push_str("@\u{200b}"),
            '_' if within_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}

/// The text as a block of code in Markdown, within a fence that it cannot close.
pub fn markdown_block(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", terminal(text.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_escape_sequence() {
        assert_eq!(terminal("a\x1b[2Jb\r\nc"), "a\\u{1b}[2Jb\\r\nc");
    }

    #[test]
    fn a_block_of_code_cannot_close_its_fence() {
        assert_eq!(markdown_block("a\n```\n# b\n"), "````\na\n```\n# b\n````");
    }

    #[test]
    fn markdown_gets_no_markup() {
        assert_eq!(
            markdown("<b>[x](y) | *z* @all\nhost_path"),
            "&lt;b&gt;\\[x\\](y) \\| \\*z\\* @\u{200b}all host_path"
        );
    }
}
