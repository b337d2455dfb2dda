//! Parsers for words that may be wrapped anywhere and typed in any letter case.

use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, multispace0};
use nom::error::{Error, ErrorKind};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// Longer than any name or value in a message. Bounds like this one keep the time linear.
const MAX_QUOTED_LEN: usize = 512;

pub fn no_match<T>(input: &str) -> IResult<&str, T> {
    Err(nom::Err::Error(Error::new(input, ErrorKind::Tag)))
}

/// The text in lower case and without whitespace.
pub fn squeezed(text: &str) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    // A byte as the index spares checking it, and every byte is written so that there is no branch to predict.
    let mut kept = [0; 256];
    for chunk in text.as_bytes().chunks(u8::MAX.into()) {
        let mut len = 0_u8;
        for byte in chunk {
            kept[usize::from(len)] = *byte;
            len += u8::from(*byte > b' ');
        }
        out.extend_from_slice(&kept[..len.into()]);
    }
    out.make_ascii_lowercase();
    out
}

/// Matches `words`, which are ASCII, whatever the spacing and case.
#[inline(always)]
pub fn phrase<'a>(words: &'static str) -> impl Fn(&'a str) -> IResult<&'a str, ()> + Copy {
    // Inlined, the first two tests are against constants.
    #[inline(always)]
    move |input| {
        // Most tries fail at the first letter.
        if first_letter(input) != first_letter(words) {
            return no_match(input);
        }
        // Nearly all text is as its program wrote it.
        let as_written = input.strip_prefix(' ').unwrap_or(input).strip_prefix(words.trim_ascii());
        as_written.or_else(|| after_retyped(input, words)).map_or_else(|| no_match(input), |rest| Ok((rest, ())))
    }
}

/// The first byte that is not whitespace, in lower case.
#[inline(always)]
pub fn first_letter(text: &str) -> Option<u8> {
    text.bytes().find(|byte| *byte > b' ').map(|byte| byte.to_ascii_lowercase())
}

fn after_retyped<'a>(input: &'a str, words: &str) -> Option<&'a str> {
    let (mut visible, mut end) = (input.bytes().enumerate().filter(|(_, byte)| *byte > b' '), 0);
    for wanted in words.bytes().filter(|byte| *byte != b' ') {
        end = visible.next().filter(|(_, byte)| byte.eq_ignore_ascii_case(&wanted))?.0 + 1;
    }
    Some(&input[end..])
}

/// Splits `text` around the first place where `words` match.
pub fn split_at_phrase<'a>(text: &'a str, words: &'static str) -> Option<(&'a str, &'a str)> {
    let first = *words.as_bytes().first()?;
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text.as_bytes())
        .find_map(|at| Some((&text[..at], phrase(words)(&text[at..]).ok()?.0)))
}

pub fn says(text: &str, words: &'static str) -> bool {
    split_at_phrase(text, words).is_some()
}

/// As `str::contains`, which is several times slower for a character.
pub fn has(byte: u8, text: &str) -> bool {
    memchr::memchr(byte, text.as_bytes()).is_some()
}

/// `text` without its closing `words`, if it has them.
pub fn strip_closing<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    words
        .chars()
        .rev()
        .filter(|c| *c != ' ')
        .try_fold(text, |rest, wanted| rest.trim_end().strip_suffix(|c: char| c.eq_ignore_ascii_case(&wanted)))
}

/// A name between two of `mark`, which is ASCII, with any wrap taken out.
pub fn name_in<'a>(mark: char) -> impl Parser<&'a str, Output = String, Error = Error<&'a str>> {
    let inner = move |input: &'a str| match memchr::memchr(
        mark as u8,
        &input.as_bytes()[..input.len().min(MAX_QUOTED_LEN + 1)],
    ) {
        Some(end) => Ok((&input[end..], &input[..end])),
        None => no_match(input),
    };
    preceded(multispace0, delimited(char(mark), inner, char(mark))).map(unwrapped)
}

/// `"web"`
pub fn quoted_name(input: &str) -> IResult<&str, String> {
    name_in('"').parse(input)
}

/// `openshift-dns`: a name that stands without quotes
pub fn bare_name(input: &str) -> IResult<&str, &str> {
    preceded(multispace0, take_while_m_n(1, MAX_QUOTED_LEN, is_name_char)).parse(input)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_')
}

/// Splits off the word that `text` ends in.
pub fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    text.split_at(text.trim_end_matches(is_name_char).len())
}

/// Splits off the `"quoted name"` that `text` ends in.
pub fn last_quoted(text: &str) -> Option<(&str, String)> {
    let (rest, name) = text.trim_end().strip_suffix('"')?.rsplit_once('"')?;
    Some((rest, unwrapped(name)))
}

/// Splits `text` at the end of its first line.
pub fn first_line(text: &str) -> (&str, &str) {
    text.split_at(memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()))
}

/// The text without whitespace, for names and paths, which hold none of their own.
pub fn unwrapped(text: &str) -> String {
    if text.bytes().min().is_none_or(|least| least > b' ') {
        text.to_owned()
    } else {
        text.split_whitespace().collect()
    }
}

/// The text with each line break, and the indentation around it, as one space.
pub fn one_line(text: &str) -> String {
    if !has(b'\n', text) {
        return text.trim().to_owned();
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// [`one_line`], or nothing for a blank text.
pub fn some_text(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|text| !text.is_empty())
}

/// Whether someone left part of the text out.
pub fn has_ellipsis(text: &str) -> bool {
    !text.is_ascii() && text.contains('…') || has(b'.', text) && text.contains("...")
}
