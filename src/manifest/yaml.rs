//! Turns one YAML document into JSON in which every value stays on its line.
//!
//! A value starts on the line of its key, and what an alias stands for is written on the alias's line. A repeated key
//! is passed on as it is, for the check of the object's fields to find.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{self, ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput};

use super::limits::{MAX_NESTING, max_copied_bytes};
use super::node::Node;
use super::problem::{Fault, excerpt};
use super::scalar;

const NO_BREAK_SPACE: char = '\u{a0}';

/// The JSON, which is cut short if there is a fault. `first_line` is the line of the file that `yaml` starts on.
pub fn to_json(yaml: &str, first_line: usize) -> (String, Option<Fault>) {
    let mut converter = Converter {
        parser: Parser::new_from_str_with_options(yaml, granit_parser::options! { emit_comments: false }),
        json: String::with_capacity(yaml.len()),
        line: 1,
        anchors: HashMap::new(),
        copy_budget: max_copied_bytes(yaml.len()),
    };
    let fault = converter.stream().err().map(|fault| likely_cause(yaml, fault));
    (converter.json, fault.map(|fault| Fault { line: fault.line + first_line - 1, ..fault }))
}

/// The parser names what it tripped over, which is often a line or two after the mistake that a person would name.
fn likely_cause(yaml: &str, fault: Fault) -> Fault {
    for (line, number) in yaml.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#')) {
        let indentation = &line[..line.len() - line.trim_start().len()];
        let is_near = fault.line.abs_diff(number) <= 1;
        let starts_action = |opening| line.contains(opening) || is_near && line.contains("{{");
        if ["{{-", "{{ .Values", "{{ .Release", "{{ include", "{{ template"].into_iter().any(starts_action) {
            return Fault::unrendered_template(number);
        } else if is_near && indentation.contains('\t') {
            return Fault::new(number, "this line is indented with a tab; YAML needs spaces");
        } else if indentation.contains(NO_BREAK_SPACE) {
            return Fault::new(number, "this line is indented with a no-break space; YAML needs plain spaces");
        }
    }
    fault
}

fn syntax_fault(error: &ScanError) -> Fault {
    let line = error.marker().line();
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => too_deep(line),
        ErrorKind::UnknownAnchor => Fault::new(line, "this alias names no anchor of its document"),
        _ => Fault::new(line, format!("this is not valid YAML: {}", error.info())),
    }
}

pub fn too_deep(line: usize) -> Fault {
    Fault::new(line, format!("maps and lists nest more than {MAX_NESTING} deep, which is the limit"))
}

struct Converter<'a> {
    parser: Parser<'a, StrInput<'a>>,
    json: String,
    /// The line that `json` has reached.
    line: usize,
    /// The JSON of each anchored value, on one line.
    anchors: HashMap<usize, String>,
    copy_budget: usize,
}

impl<'a> Converter<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Fault> {
        let next = self.parser.next_event().ok_or_else(|| Fault::new(self.line, "the YAML ends early"))?;
        next.map(|(event, span)| (event, span.start.line())).map_err(|error| syntax_fault(&error))
    }

    fn move_to(&mut self, line: usize) {
        self.json.extend((self.line..line).map(|_| '\n'));
        self.line = self.line.max(line);
    }

    fn stream(&mut self) -> Result<(), Fault> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (event, line) if event.is_node() => {
                    self.move_to(line);
                    self.value(event, 0)?;
                    self.json.push(' ');
                }
                _ => {}
            }
        }
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<(), Fault> {
        let (start, anchor) = (self.json.len(), event.anchor_id());
        match event {
            _ if depth > MAX_NESTING => return Err(too_deep(self.line)),
            Event::MappingStart { .. } => self.map(depth)?,
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::Alias { anchor_id, .. } => {
                let inside_itself = || Fault::new(self.line, "this alias is inside the value that it names");
                self.json.push_str(self.anchors.get(&anchor_id).ok_or_else(inside_itself)?);
                self.count_copy(start)?;
            }
            Event::Scalar { value, style, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                match if is_text { None } else { scalar::resolve(&value) } {
                    Some(json) => self.json.push_str(&json),
                    None => push_text(&mut self.json, &value),
                }
            }
            _ => return Err(Fault::new(self.line, "this is not valid YAML: a value is missing")),
        }
        if let Some(anchor) = anchor {
            self.count_copy(start)?;
            self.anchors.insert(anchor, self.json[start..].replace('\n', ""));
        }
        Ok(())
    }

    /// Charges the JSON from `start` on to the budget, which keeps a few aliases from standing for gigabytes.
    fn count_copy(&mut self, start: usize) -> Result<(), Fault> {
        let over = || Fault::new(self.line, "aliases copy more than the limit of ten times the document's size");
        self.copy_budget = self.copy_budget.checked_sub(self.json.len() - start).ok_or_else(over)?;
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<(), Fault> {
        self.json.push('[');
        loop {
            let (event, line) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                close(&mut self.json, ']');
                return Ok(());
            }
            self.move_to(line);
            self.value(event, depth + 1)?;
            self.json.push(',');
        }
    }

    fn map(&mut self, depth: usize) -> Result<(), Fault> {
        let (start, mut merges) = (self.json.len(), Vec::new());
        self.json.push('{');
        loop {
            let (key, line) = self.next()?;
            if matches!(key, Event::MappingEnd { .. }) {
                close(&mut self.json, '}');
                return self.merge(start, &merges);
            }
            self.move_to(line);
            let offset = self.json.len();
            if matches!(key.scalar(), Some(("<<", ScalarStyle::Plain { .. }))) {
                let (value, _) = self.next()?;
                self.value(value, depth + 1)?;
                merges.push(Merge { offset, line, json: self.json.split_off(offset).replace('\n', "") });
                self.line = line;
            } else {
                self.key(key, depth)?;
                let (value, _) = self.next()?;
                self.value(value, depth + 1)?;
                self.json.push(',');
            }
        }
    }

    fn key(&mut self, key: Event<'a>, depth: usize) -> Result<(), Fault> {
        let (start, line) = (self.json.len(), self.line);
        self.value(key, depth + 1)?;
        match self.json[start..].chars().next() {
            Some('{' | '[') => return Err(Fault::new(line, "a key must be text, not a map or a list")),
            Some('"') if self.json[start + 1..].starts_with(NO_BREAK_SPACE) => {
                return Err(Fault::new(line, "this key starts with a no-break space"));
            }
            Some('"') => {}
            _ => {
                self.json.insert(start, '"');
                self.json.push('"');
            }
        }
        self.json.push(':');
        Ok(())
    }

    /// Gives the map that starts at `start` the keys that it lacks from the maps that its `<<` names.
    fn merge(&mut self, start: usize, merges: &[Merge]) -> Result<(), Fault> {
        let merge = match merges {
            [] => return Ok(()),
            [merge] => merge,
            [_, second, ..] => return Err(Fault::new(second.line, "`<<` is given twice; write `<<: [*one, *two]`")),
        };
        let keys = |json| Node::new(json, 0).members().map(|(key, _)| key).collect::<HashSet<_>>();
        let (above, mut taken) = (keys(&self.json[start..merge.offset]), keys(&self.json[start..]));
        let (named, mut added) = (Node::new(&merge.json, 0), String::new());
        for source in if named.is_list() { named.items().collect() } else { vec![named] } {
            if !source.is_map() {
                return Err(Fault::new(merge.line, "`<<` must name a map, or a list of maps"));
            }
            for (key, value) in source.members() {
                // `oc` and Helm let such a merge win, and kustomize lets the key win.
                if above.contains(&key) {
                    let key = excerpt(&key);
                    let message = format!("`<<` sets `{key}` again, which tools read differently; put `<<` first");
                    return Err(Fault::new(merge.line, message));
                } else if taken.insert(key.clone()) {
                    push_text(&mut added, &key);
                    added.extend([":", value.json, ","]);
                }
            }
        }
        let after = self.json.split_off(merge.offset);
        if after.trim_ascii() == "}" {
            // `<<` came last, so the comma before it may have gone when the map was closed.
            let needs_comma = !self.json.trim_ascii_end().ends_with(['{', ',']);
            self.json.extend(needs_comma.then_some(','));
            self.json.push_str(&added);
            close(&mut self.json, '}');
        } else {
            self.json.extend([added, after]);
        }
        Ok(())
    }
}

/// A `<<` key, and where in the JSON it stood.
struct Merge {
    offset: usize,
    line: usize,
    json: String,
}

/// Ends a map or a list. Its last comma becomes a space, so that no offset into the JSON moves.
fn close(json: &mut String, bracket: char) {
    let end = json.trim_ascii_end().len();
    if json[..end].ends_with(',') {
        json.replace_range(end - 1..end, " ");
    }
    json.push(bracket);
}

fn push_text(json: &mut String, text: &str) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        json.push_str(&serde_json::Value::from(text).to_string());
    } else {
        json.extend(["\"", text, "\""]);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn value(yaml: &str) -> Value {
        let (json, fault) = to_json(yaml, 1);
        assert_eq!(fault, None);
        serde_json::from_str(&json).expect(&json)
    }

    fn fault(yaml: &str) -> String {
        let fault = to_json(yaml, 1).1.unwrap();
        format!("{}: {}", fault.line, fault.message)
    }

    #[test]
    fn every_value_stays_on_its_line() {
        let (json, _) =
            to_json("# top\na:\n  text: |\n    one\n    two\n\n  list:\n  - x: 1\n  -\n    z: 2\nb: 3\n", 1);
        let root = Node::new(&json, 1).skip(0);
        let lines = ["", "/a", "/a/text", "/a/list", "/a/list/0/x", "/a/list/1/z", "/b"];
        assert_eq!(lines.map(|pointer| root.at(pointer).unwrap().line), [2, 2, 3, 7, 8, 10, 11]);
    }

    #[test]
    fn only_unquoted_values_become_booleans_and_numbers() {
        assert_eq!(
            value("{a: yes, b: 'yes', c: !!str 1, d: 0644, e: , 80: \"q\\\"\\t\"}"),
            json!({"a": true, "b": "yes", "c": "1", "d": 420, "e": null, "80": "q\"\t"})
        );
    }

    #[test]
    fn aliases_and_merges_are_expanded() {
        let yaml =
            "a: &a\n  p: 1\n  q: 2\nb: *a\nc:\n  <<: *a\n  q: 3\nd:\n  r: 4\n  <<: [{p: 5}, *a]\ne: {<<: {}}\nf: 6";
        assert_eq!(
            value(yaml),
            json!({"a": {"p": 1, "q": 2}, "b": {"p": 1, "q": 2}, "c": {"p": 1, "q": 3}, "d": {"r": 4, "p": 5, "q": 2},
                   "e": {}, "f": 6})
        );
        let json = to_json(yaml, 1).0;
        let lines = ["/b/q", "/c/p", "/c/q", "/f"].map(|pointer| Node::new(&json, 1).nearest(pointer).line);
        assert_eq!(lines, [4, 6, 7, 12]);
    }

    #[test]
    fn a_merge_that_tools_read_differently_is_refused() {
        assert!(fault("a: &a {p: 1}\nb:\n  p: 2\n  <<: *a\n").starts_with("4: `<<` sets `p` again"));
    }

    #[test]
    fn a_fault_names_the_mistake_that_was_made() {
        assert!(fault("a:\n  b: 1\n\tc: 2\n").starts_with("3: this line is indented with a tab"));
        assert!(fault("a:\n\u{a0}\u{a0}b: 1\n").starts_with("2: this line is indented with a no-break space"));
        assert!(fault("a: 1\nb: {{ .Values.b }}\n").starts_with("2: this is a template"));
        assert!(fault("{{- if .Values.on }}\na: 1\n{{- end }}\n").starts_with("1: this is a template"));
        assert!(fault("a: &a [*a]").starts_with("1: this alias is inside"));
    }

    #[test]
    fn aliases_and_nesting_have_limits() {
        let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(9));
        assert!(fault(&format!("a0: &a0 lol\n{}", (0..30).map(level).collect::<String>())).contains("aliases copy"));
        assert!(fault(&"[".repeat(100_000)).contains("nest more than 100 deep"));
        assert!(fault(&"- ".repeat(100_000)).contains("nest more than 100 deep"));
    }
}
