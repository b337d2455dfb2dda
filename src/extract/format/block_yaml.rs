//! The fast path for YAML as `oc get -o yaml` writes it: block maps and lists of scalars, turned into JSON line by line.
//!
//! It declines whatever else it meets, such as comments, anchors and flow style. That is left to the general parser,
//! which this is tested against.

use super::outline::Indentation;
use super::yaml_scalar::{self, Line, Lines};
use crate::extract::limits::MAX_NESTING;

/// How the JSON is indented. Only the two outer levels are, since nothing is searched for below them.
pub const INDENTATION: Indentation = Indentation { item: 0, key: 1 };
/// Duplicates are looked for by comparing keys, so a larger map is declined.
const MAX_KEYS: usize = 1024;
/// Half of a dump's text, and of no use here. It is left empty.
const SKIPPED_KEY: &str = "managedFields";

/// The JSON of one map, which may be written as the only item of a list.
pub fn to_json(yaml: &str) -> Option<String> {
    let mut converter = Converter { lines: Lines::of(yaml)?, json: Vec::with_capacity(yaml.len()), keys: Vec::new() };
    converter.lines.enter_item();
    converter.map(converter.lines.current()?.indent, 1)?;
    converter.lines.current().is_none().then(|| String::from_utf8(converter.json).ok())?
}

struct Converter<'a> {
    lines: Lines<'a>,
    json: Vec<u8>,
    /// Those of each map that is open.
    keys: Vec<&'a str>,
}

impl<'a> Converter<'a> {
    fn map(&mut self, indent: usize, depth: usize) -> Option<()> {
        let (first_key, mut greatest_key) = (self.keys.len(), None);
        self.json.push(b'{');
        while let Some(line) = self.lines.current().filter(|line| line.indent >= indent) {
            let (key, value) = yaml_scalar::split_key(line.text).filter(|_| line.indent == indent)?;
            let earlier = &self.keys[first_key..];
            // Keys are sorted as a rule, and differ early, so a plain loop spares both the search and a call.
            let is_greatest = greatest_key.is_none_or(|greatest: &str| key.bytes().gt(greatest.bytes()));
            if earlier.len() == MAX_KEYS || depth > MAX_NESTING / 2 || !is_greatest && earlier.contains(&key) {
                return None;
            }
            self.start_member(earlier.is_empty(), depth);
            self.keys.push(key);
            greatest_key = if is_greatest { Some(key) } else { greatest_key };
            yaml_scalar::write_unescaped(key, &mut self.json);
            self.json.extend(b": ");
            match value {
                "" if key == SKIPPED_KEY => self.skip_block(indent),
                "" => self.block(indent, depth + 1)?,
                value => yaml_scalar::write(value, indent, &mut self.lines, &mut self.json)?,
            }
        }
        self.keys.truncate(first_key);
        self.end(b'}', depth);
        Some(())
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<()> {
        self.json.push(b'[');
        let mut is_first = true;
        while self.lines.current().is_some_and(|line| line.indent == indent) && self.lines.enter_item() {
            self.start_member(std::mem::take(&mut is_first), depth);
            let item = self.lines.current()?;
            match yaml_scalar::split_key(item.text) {
                Some(_) => self.map(item.indent, depth + 1)?,
                None => yaml_scalar::write(item.text, indent, &mut self.lines, &mut self.json)?,
            }
        }
        self.end(b']', depth);
        Some(())
    }

    /// The value on the lines below a key.
    fn block(&mut self, key_indent: usize, depth: usize) -> Option<()> {
        self.lines.advance();
        match self.lines.current().filter(|line| is_below(line, key_indent)) {
            Some(line) if line.is_item() => self.list(line.indent, depth),
            Some(line) => self.map(line.indent, depth),
            None => {
                self.json.extend(b"null");
                Some(())
            }
        }
    }

    fn skip_block(&mut self, key_indent: usize) {
        self.lines.advance();
        while self.lines.current().is_some_and(|line| is_below(&line, key_indent)) {
            self.lines.advance();
        }
        self.json.extend(b"null");
    }

    fn start_member(&mut self, is_first: bool, depth: usize) {
        if !is_first {
            self.json.push(b',');
        }
        match depth {
            0 => self.json.push(b'\n'),
            1 => self.json.extend(b"\n "),
            2 => self.json.extend(b"\n  "),
            _ => {}
        }
    }

    fn end(&mut self, bracket: u8, depth: usize) {
        self.start_member(true, depth - 1);
        self.json.push(bracket);
    }
}

/// Whether the line is part of the value of a key above it. A list need not be indented.
fn is_below(line: &Line, key_indent: usize) -> bool {
    line.indent > key_indent || line.indent == key_indent && line.is_item()
}
