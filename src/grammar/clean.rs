//! Undoes what logs, terminals and browsers do to a message: escapes, entities, colour codes, smart quotes, links,
//! margins and boxes.

use std::borrow::Cow;
use std::sync::LazyLock;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, line_ending, space0};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use regex::Regex;

use super::phrase::has;

pub struct Cleaned<'a> {
    pub text: Cow<'a, str>,
    /// Every double quote in order. Empty if none was escaped.
    quotes: Vec<Quote>,
}

struct Quote {
    at: usize,
    /// How many backslashes it had. A message inside a quoted string has more than the quotes around it.
    depth: usize,
    /// Where the next quote with fewer backslashes is.
    closed_at: usize,
}

enum Piece {
    Nothing,
    Char(char),
    Quote { depth: usize },
}

impl<'a> Cleaned<'a> {
    pub fn new(raw: &'a str) -> Self {
        let raw = [without_colours, without_box, without_margins, without_links]
            .into_iter()
            .fold(Cow::Borrowed(raw), |text, step| step(&text).map_or(text, Cow::Owned));
        if raw.is_ascii() && memchr::memchr2(b'\\', b'&', raw.as_bytes()).is_none() {
            return Self { text: raw, quotes: Vec::new() };
        }
        let special = |byte: u8| matches!(byte, b'\\' | b'&' | b'"' | 0x80..);
        let (mut text, mut quotes, mut rest) = (String::with_capacity(raw.len()), Vec::new(), &*raw);
        while let Some(plain) = rest.bytes().position(special) {
            text.push_str(&rest[..plain]);
            let piece;
            (rest, piece) = next_piece(&rest[plain..]);
            match piece {
                Piece::Nothing => {}
                Piece::Char(c) => text.push(c),
                Piece::Quote { depth } => {
                    quotes.push(Quote { at: text.len(), depth, closed_at: usize::MAX });
                    text.push('"');
                }
            }
        }
        text.push_str(rest);
        link_closing_quotes(&mut quotes);
        Self { text: text.into(), quotes }
    }

    /// Where the quoted string ends that holds the message at `at`, or `usize::MAX` if it is in none.
    /// The message's own quotes set its depth: those of its envelope if it has one, otherwise the next.
    pub fn enclosing_quote(&self, at: usize, enveloped: bool) -> usize {
        let next = self.quotes.partition_point(|quote| quote.at < at);
        let envelope = next.checked_sub(1).map(|last| &self.quotes[last]).filter(|quote| enveloped && quote.depth > 0);
        envelope.or(self.quotes.get(next)).map_or(usize::MAX, |quote| quote.closed_at)
    }
}

/// The text with the pattern replaced, or `None` if it does not hold it.
fn replaced(text: &str, pattern: &Regex, replacement: &str) -> Option<String> {
    match pattern.replace_all(text, replacement) {
        Cow::Owned(changed) => Some(changed),
        Cow::Borrowed(_) => None,
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Takes out `ESC[1;31m`, raw or as JSON and Go escape it.
fn without_colours(text: &str) -> Option<String> {
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\+(?:u001[bB]|x1[bB]|033)\["));
    let has_escaped = || ["1b[", "1B[", "033["].iter().any(|ending| text.contains(ending));
    let unescaped = (has(b'\\', text) && has_escaped()).then(|| replaced(text, &ESCAPED, "\x1b[")).flatten();
    let text = unescaped.as_deref().unwrap_or(text);
    // Line by line, so that a code that never ends swallows no more than its line.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    has(0x1b, text).then(|| lines.collect::<Vec<_>>().join("\n"))
}

/// Takes out the sides of a box such as k9s draws. A copy may have lost the line ends between them.
fn without_box(text: &str) -> Option<String> {
    static SIDES: LazyLock<Regex> = LazyLock::new(|| pattern(r" +[│┃║]\r?\n?[│┃║] | +[│┃║](?:\r?\n|$)| \|\r?\n\| "));
    let may_have_sides =
        has(b'|', text) && text.contains(" |\n| ") || !text.is_ascii() && text.contains(['│', '┃', '║']);
    may_have_sides.then(|| replaced(text, &SIDES, "\n"))?
}

/// Takes out what a mail or a comment puts before each line: `> `, `# `, `// ` or `│ `.
fn without_margins(text: &str) -> Option<String> {
    static MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n[ \t]*(?:(?:>+|#|//|│|\|) )+"));
    has(b'\n', text.trim_end()).then(|| replaced(text, &MARGIN, "\n"))?
}

/// Undoes the links that trackers and chats make of dotted names: `[a.io](http://a.io/)`, `<http://a.io|a.io>` and
/// `[a.io|http://a.io/]`.
fn without_links(text: &str) -> Option<String> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        let (name, address) = ("([A-Za-z0-9./_=:-]+)", "https?://[A-Za-z0-9./_=:%-]+");
        pattern(&format!(r"\[{name}\]\({address}\)|<{address}\|{name}>|\[{name}\|{address}\]"))
    });
    let may_have_links = text.contains("http") && ["](http", "<http", "|http"].iter().any(|start| text.contains(start));
    may_have_links.then(|| replaced(text, &LINK, "$1$2$3"))?
}

fn link_closing_quotes(quotes: &mut [Quote]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..quotes.len() {
        while let Some(deeper) = open.pop_if(|earlier| quotes[*earlier].depth > quotes[index].depth) {
            quotes[deeper].closed_at = quotes[index].at;
        }
        open.push(index);
    }
}

fn next_piece(input: &str) -> (&str, Piece) {
    let (rest, depth) = backslashes(input).unwrap_or((input, 0));
    let escape = if depth > 0 { escaped(rest).ok() } else { None };
    let (after, c) = match escape.or_else(|| entity(rest).ok()) {
        Some(decoded) => decoded,
        None => match rest.chars().next() {
            Some(c) => (&rest[c.len_utf8()..], c),
            None => return (rest, Piece::Nothing),
        },
    };
    match c {
        '"' | '“' | '”' | '„' => (after, Piece::Quote { depth }),
        '‘' | '’' => (after, Piece::Char('\'')),
        '\u{a0}' => (after, Piece::Char(' ')),
        '\u{200b}' | '\u{feff}' => (after, Piece::Nothing),
        _ => (after, Piece::Char(c)),
    }
}

/// `\\\`, perhaps with a line wrap after it
fn backslashes(input: &str) -> IResult<&str, usize> {
    let wrapped = preceded((line_ending, space0), take_while(|c| c == '\\'));
    (take_while1(|c| c == '\\'), opt(wrapped))
        .map(|(first, second): (&str, Option<&str>)| first.len() + second.map_or(0, str::len))
        .parse(input)
}

/// What follows the backslashes of `\n` or `\u003c`
fn escaped(input: &str) -> IResult<&str, char> {
    let code = take_while_m_n(4, 4, |c: char| c.is_ascii_hexdigit())
        .map_opt(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?));
    alt((value('\n', char('n')), value(' ', char('t')), value(' ', char('r')), preceded(char('u'), code))).parse(input)
}

/// `&quot;` or `&#34;`, perhaps escaped again as `&amp;quot;`
fn entity(input: &str) -> IResult<&str, char> {
    let name = take_while_m_n(1, 8, |c: char| c.is_ascii_alphanumeric() || c == '#');
    delimited(alt((tag("&amp;"), tag("&"))), name, char(';'))
        .map_opt(|name| quick_xml::escape::unescape(&format!("&{name};")).ok()?.chars().next())
        .or(value('&', tag("&amp;")))
        .parse(input)
}
