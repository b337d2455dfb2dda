//! Undoes what logs, terminals and browsers do to a message: escapes, entities, colour codes, smart quotes and margins.

use std::borrow::Cow;
use std::sync::LazyLock;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, line_ending, satisfy, space0};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use regex::Regex;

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
        let raw = without_margins(raw);
        if raw.is_ascii() && memchr::memchr3(b'\\', b'&', 0x1b, raw.as_bytes()).is_none() {
            return Self { text: raw, quotes: Vec::new() };
        }
        let special = |byte: u8| matches!(byte, b'\\' | b'&' | b'"' | 0x1b | 0x80..);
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

/// The text without what a mail, a comment or a box puts before each line: `> `, `# `, `// ` or `│ `.
fn without_margins(text: &str) -> Cow<'_, str> {
    static MARGIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n[ \t]*(?:(?:>+|#|//|│|\|) )+").expect("a valid pattern"));
    if text.trim_end().contains('\n') { MARGIN.replace_all(text, "\n") } else { text.into() }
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
    if let Ok((rest, ())) = colour_code(input) {
        return (rest, Piece::Nothing);
    }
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

/// `ESC[1;31m`, raw or as JSON and Go escape it
fn colour_code(input: &str) -> IResult<&str, ()> {
    let escape = alt((tag("\x1b"), tag("\\u001b"), tag("\\x1b"), tag("\\033")));
    let parameters = take_while_m_n(0, 32, |c: char| c.is_ascii_digit() || c == ';');
    value((), (escape, char('['), parameters, satisfy(|c| c.is_ascii_alphabetic()))).parse(input)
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
