//! A JSON value as a slice of its text, which knows the line that it starts on.
//!
//! YAML is turned into JSON line for line, so this one type finds the line of any field in either.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    pub json: &'a str,
    pub line: usize,
    /// It has been parsed, so its children need only be measured.
    pub is_sound: bool,
}

impl<'a> Node<'a> {
    pub const fn new(json: &'a str, line: usize) -> Self {
        Self { json, line, is_sound: false }
    }

    /// The value that the text starts with, and the text after it.
    pub fn split_first(self) -> serde_json::Result<(Self, Self)> {
        let len = match self.is_sound {
            true => len_of_sound_value(self.json.as_bytes()),
            false => <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(self.json))?.get().len(),
        };
        Ok((Self { json: &self.json[..len], is_sound: true, ..self }, self.skip(len)))
    }

    /// The text without its first `len` bytes and the whitespace after them.
    pub fn skip(self, len: usize) -> Self {
        let json = self.json[len..].trim_ascii_start();
        let skipped = &self.json.as_bytes()[..self.json.len() - json.len()];
        let breaks = match skipped.len() {
            ..16 => skipped.iter().filter(|byte| **byte == b'\n').count(),
            _ => memchr::memchr_iter(b'\n', skipped).count(),
        };
        Self { json, line: self.line + breaks, ..self }
    }

    pub fn is_map(self) -> bool {
        self.json.starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.json.starts_with('[')
    }

    /// Kubernetes reads a null as a field that is not there.
    pub fn is_null(self) -> bool {
        self.json == "null"
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let inner = self.json.strip_prefix('"')?.strip_suffix('"')?;
        if inner.contains('\\') { serde_json::from_str(self.json).ok().map(Cow::Owned) } else { Some(inner.into()) }
    }

    /// A list's items, or nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_list())
    }

    /// A map's keys and values in their order, or nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = self.children(self.is_map());
        std::iter::from_fn(move || Some((children.next()?.text()?, children.next()?)))
    }

    /// In damaged JSON, the child that holds the damage comes last, and has all the remaining text.
    fn children(self, has_any: bool) -> impl Iterator<Item = Self> {
        let mut rest = has_any.then(|| self.skip(1));
        std::iter::from_fn(move || {
            let here = rest.take().filter(|here| !here.json.is_empty() && !here.json.starts_with(['}', ']']))?;
            let Ok((child, after)) = here.split_first() else { return Some(here) };
            rest = after.json.starts_with([',', ':']).then(|| after.skip(1));
            Some(child)
        })
    }

    /// The value of a key or at an index, unless it is null.
    pub fn get(self, step: &str) -> Option<Self> {
        let found = match step.parse() {
            Ok(index) if self.is_list() => self.items().nth(index),
            _ => self.members().find(|(key, _)| key == step).map(|(_, value)| value),
        };
        found.filter(|value| !value.is_null())
    }

    /// The value at a JSON pointer, such as `/spec/containers/0`.
    pub fn at(self, pointer: &str) -> Option<Self> {
        steps(pointer).try_fold(self, |node, step| node.get(&step))
    }

    /// The text at a JSON pointer, unless it is empty.
    pub fn text_at(self, pointer: &str) -> Option<Cow<'a, str>> {
        self.at(pointer)?.text().filter(|text| !text.is_empty())
    }

    /// The items of the list at a JSON pointer.
    pub fn items_at(self, pointer: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.at(pointer).into_iter().flat_map(Self::items)
    }

    /// The value at a JSON pointer or, where it is not written, the last value on the way there.
    pub fn nearest(self, pointer: &str) -> Self {
        let (Ok(node) | Err(node)) = steps(pointer).try_fold(self, |node, step| node.get(&step).ok_or(node));
        node
    }

    /// The line of [`Self::nearest`] for many paths. Each map and list is split once, however many lead through it.
    pub fn nearest_lines<'p>(self, paths: impl Iterator<Item = &'p [String]>) -> Vec<usize> {
        let mut split: HashMap<&[String], HashMap<Cow<str>, Self>> = HashMap::new();
        let mut line = |path: &'p [String]| {
            let mut node = self;
            for (depth, step) in path.iter().enumerate() {
                let children = split.entry(&path[..depth]).or_insert_with(|| {
                    let items = node.items().enumerate().map(|(index, item)| (index.to_string().into(), item));
                    node.members().chain(items).collect()
                });
                let Some(child) = children.get(step.as_str()) else { break };
                node = *child;
            }
            node.line
        };
        paths.map(&mut line).collect()
    }
}

fn len_of_sound_value(json: &[u8]) -> usize {
    let (mut bytes, mut depth) = (json.iter(), 0_usize);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            _ if depth > 0 => continue,
            _ => return json.iter().position(|byte| b",]} \t\r\n".contains(byte)).unwrap_or(json.len()),
        }
        if depth == 0 {
            break;
        }
    }
    json.len() - bytes.len()
}

fn steps(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let unescaped = |step: &str| step.replace("~1", "/").replace("~0", "~");
    pointer.split('/').skip(1).map(move |step| if step.contains('~') { unescaped(step).into() } else { step.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const POD: Node = Node::new("{\"a/b\": 1,\n \"list\": [\n  {\"x\": null},\n  {\"x\": \"\\u0041\"}]}", 10);

    #[test]
    fn a_pointer_leads_to_its_value_and_line() {
        assert_eq!(POD.at("/a~1b").map(|node| (node.json, node.line)), Some(("1", 10)));
        assert_eq!(POD.text_at("/list/1/x").as_deref(), Some("A"));
        assert_eq!(POD.at("/list/1/x").unwrap().line, 13);
    }

    #[test]
    fn a_field_that_is_not_written_is_placed_at_its_parent() {
        assert!(POD.at("/list/0/x").is_none());
        assert_eq!(POD.nearest("/list/0/x/y").line, 12);
    }

    #[test]
    fn a_damaged_list_gives_its_whole_items_and_then_the_rest() {
        let items: Vec<_> = Node::new("[1, [2], {\"a\": ", 1).items().map(|item| item.json).collect();
        assert_eq!(items, ["1", "[2]", "{\"a\": "]);
    }
}
