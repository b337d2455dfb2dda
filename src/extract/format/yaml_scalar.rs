//! The lines, keys and scalars of the YAML that `block_yaml` reads. `None` means that the general parser must decide.

use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub indent: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn is_item(&self) -> bool {
        self.text.starts_with("- ")
    }
}

pub struct Lines<'a> {
    current: Option<Line<'a>>,
    rest: &'a str,
}

impl<'a> Lines<'a> {
    pub fn of(yaml: &'a str) -> Option<Self> {
        let has_control =
            yaml.bytes().fold(false, |found, byte| found | (byte < b' ' && byte != b'\n' || byte == 0x7f));
        let is_special =
            |c| matches!(c, '\u{80}'..='\u{a0}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if has_control || !yaml.ends_with('\n') || !yaml.is_ascii() && yaml.contains(is_special) {
            return None;
        }
        let mut lines = Self { current: None, rest: yaml };
        lines.advance();
        Some(lines)
    }

    pub fn current(&self) -> Option<Line<'a>> {
        self.current
    }

    pub fn advance(&mut self) {
        self.current = memchr::memchr(b'\n', self.rest.as_bytes()).map(|end| {
            let line = &self.rest[..end];
            self.rest = &self.rest[end + 1..];
            let indent = line.bytes().take_while(|byte| *byte == b' ').count();
            Line { indent, text: &line[indent..] }
        });
    }

    /// Steps over the dash that the line starts with, if it does.
    pub fn enter_item(&mut self) -> bool {
        let item = self.current.filter(Line::is_item);
        self.current = item.map(|line| Line { indent: line.indent + 2, text: &line.text[2..] }).or(self.current);
        item.is_some()
    }
}

/// A key that is plain text and needs no escapes, and what follows it on its line.
pub fn split_key(line: &str) -> Option<(&str, &str)> {
    let end = Some(simple_len(line)).filter(|end| line.as_bytes().get(*end) == Some(&b':') && *end < 1000)?;
    let key = &line[..end];
    (starts_plain(key) && !key.ends_with(' ') && is_text(key) && key != "<<")
        .then(|| (key, line.get(end + 2..).unwrap_or("")))
}

/// Writes the scalar that starts with `first`, the end of the current line, and steps past its lines.
pub fn write<'a>(first: &'a str, parent_indent: usize, lines: &mut Lines<'a>, json: &mut Vec<u8>) -> Option<()> {
    lines.advance();
    let goes_on = lines.current().is_some_and(|line| line.indent > parent_indent);
    match first.as_bytes().first()? {
        b'{' | b'[' if first == "{}" || first == "[]" => json.extend(first.as_bytes()),
        b'|' => write_text(&literal(first, parent_indent, lines)?, json),
        b'"' if memchr::memchr2(b'"', b'\\', &first.as_bytes()[1..]).is_some_and(|at| &first[at + 1..] == "\"") => {
            json.extend(first.as_bytes());
        }
        quote @ (b'\'' | b'"') => write_text(&quoted(&first[1..], *quote, parent_indent, lines)?, json),
        _ if !starts_plain(first) || first.ends_with(' ') => return None,
        _ if !goes_on && simple_len(first) == first.len() && is_text(first) => write_unescaped(first, json),
        _ if !is_whole_plain(first) => return None,
        _ if goes_on => write_text(&folded(first, parent_indent, lines)?, json),
        _ if is_text(first) => write_text(first, json),
        _ if matches!(first, "true" | "false" | "null") || is_small_integer(first) => json.extend(first.as_bytes()),
        _ => serde_json::to_writer(json, &serde_saphyr::from_str::<Value>(&format!("- {first}")).ok()?[0]).ok()?,
    }
    Some(())
}

fn write_text(text: &str, json: &mut Vec<u8>) {
    serde_json::to_writer(json, text).expect("a vector takes any text");
}

pub fn write_unescaped(text: &str, json: &mut Vec<u8>) {
    json.push(b'"');
    json.extend(text.as_bytes());
    json.push(b'"');
}

fn starts_plain(text: &str) -> bool {
    match text.as_bytes() {
        [] | [b'-'] | [b'-', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => false,
        [first, ..] => first.is_ascii_alphanumeric() || !b" ?:,[]{}#&*!|>'\"%@`".contains(first),
    }
}

/// Whether the byte at this place is a colon or a comment that ends a plain scalar.
fn ends_plain(bytes: &[u8], at: usize) -> bool {
    match bytes[at] {
        b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        b'#' => at == 0 || bytes[at - 1] == b' ',
        _ => false,
    }
}

fn is_whole_plain(text: &str) -> bool {
    let mut marks = memchr::memchr2_iter(b':', b'#', text.as_bytes());
    !text.is_empty() && !text.ends_with(' ') && !marks.any(|at| ends_plain(text.as_bytes(), at))
}

/// How far a plain scalar goes before it ends, or has a character that JSON escapes.
fn simple_len(text: &str) -> usize {
    // Most texts are short, and for those a table beats a call of the vectorised search.
    const IS_MARK: [bool; 256] = {
        let mut table = [false; 256];
        (table[b':' as usize], table[b'#' as usize]) = (true, true);
        (table[b'"' as usize], table[b'\\' as usize]) = (true, true);
        table
    };
    let bytes = text.as_bytes();
    let stops = |at: usize| matches!(bytes[at], b'"' | b'\\') || ends_plain(bytes, at);
    (0..bytes.len()).find(|at| IS_MARK[usize::from(bytes[*at])] && stops(*at)).unwrap_or(bytes.len())
}

/// Whether a plain scalar is surely no number, truth value or null.
fn is_text(plain: &str) -> bool {
    const WORDS: [&str; 10] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "~"];
    if !plain.starts_with(|c: char| c.is_ascii_digit() || "+-._".contains(c)) {
        return plain.len() > 5 || !WORDS.iter().any(|word| word.eq_ignore_ascii_case(plain));
    }
    let count = |wanted: u8| plain.bytes().filter(|byte| *byte == wanted).count();
    let may_be_in_number = |byte: u8| byte.is_ascii_hexdigit() || b"+-._:xXoOiInNtTyY".contains(&byte);
    !plain.bytes().all(may_be_in_number) || count(b'-') > 2 || count(b'.') > 1
}

fn is_small_integer(plain: &str) -> bool {
    plain.len() < 19 && (plain == "0" || !plain.starts_with('0')) && plain.bytes().all(|byte| byte.is_ascii_digit())
}

/// A plain scalar of several lines.
fn folded(first: &str, parent_indent: usize, lines: &mut Lines) -> Option<String> {
    let mut text = first.to_owned();
    while let Some(line) = lines.current().filter(|line| line.indent > parent_indent) {
        text.extend([" ", Some(line.text).filter(|text| is_whole_plain(text))?]);
        lines.advance();
    }
    Some(text)
}

/// The lines below a header such as `|`, `|+` or `|2-`.
fn literal(header: &str, parent_indent: usize, lines: &mut Lines) -> Option<String> {
    let first = lines.current().filter(|line| line.indent > parent_indent && !line.text.is_empty())?;
    let (indent, ending) = match header.strip_prefix("|2") {
        Some(ending) => (parent_indent + 2, ending),
        None => (first.indent, &header[1..]),
    };
    let mut text = String::new();
    while let Some(line) = lines.current().filter(|line| line.indent >= indent || line.text.is_empty()) {
        text.extend(std::iter::repeat_n(' ', line.indent.saturating_sub(indent)));
        text.extend([line.text, "\n"]);
        lines.advance();
    }
    let without_breaks = text.trim_end_matches('\n').len();
    text.truncate(match ending {
        "-" => without_breaks,
        "" => without_breaks + 1,
        "+" => text.len(),
        _ => return None,
    });
    (first.indent >= indent).then_some(text)
}

/// What stands between two quotes, given what follows the first on its line.
fn quoted<'a>(first: &'a str, quote: u8, parent_indent: usize, lines: &mut Lines<'a>) -> Option<String> {
    let (mut text, mut rest) = (String::with_capacity(first.len()), first);
    loop {
        let special = memchr::memchr2(quote, if quote == b'"' { b'\\' } else { quote }, rest.as_bytes());
        let (plain, special) = rest.split_at(special.unwrap_or(rest.len()));
        text += if special.is_empty() { plain.trim_end_matches(' ') } else { plain };
        let mut after = special.chars();
        match (after.next(), after.next()) {
            (Some('\''), Some('\'')) => text.push('\''),
            (Some('\\'), Some(escape)) => text.push(match escape {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                ' ' | '"' | '\\' => escape,
                _ => return None,
            }),
            (escape @ (None | Some('\\')), None) => {
                let (breaks, next_line) = continuation(parent_indent, lines)?;
                text.extend(std::iter::repeat_n('\n', breaks));
                text.extend((breaks == 0 && escape.is_none()).then_some(' '));
                after = next_line.chars();
            }
            (_, trailing) => return trailing.is_none().then_some(text),
        }
        rest = after.as_str();
    }
}

/// The next line of a quoted scalar, and the number of empty ones before it.
fn continuation<'a>(parent_indent: usize, lines: &mut Lines<'a>) -> Option<(usize, &'a str)> {
    let mut breaks = 0;
    loop {
        let line = lines.current()?;
        lines.advance();
        if !line.text.is_empty() {
            return (line.indent > parent_indent).then_some((breaks, line.text));
        }
        breaks += 1;
    }
}
