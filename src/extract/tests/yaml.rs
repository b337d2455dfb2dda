//! Whatever the fast path for YAML accepts, it reads as the general parser does.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::extract::format::block_yaml::to_json;

fn fast(yaml: &str) -> Option<Value> {
    to_json(yaml).map(|json| serde_json::from_str(&json).unwrap())
}

#[test]
fn what_oc_writes_is_accepted() {
    let yaml = r#"- count: 3
  empty: {}
  folded: pods "a" is
    forbidden
  hash: 745666687f
  items:
  - name: a
    ports:
    - 80
  - --flag=é
  literal: |
    one
      two

    three
  managedFields:
  - f:skipped: {}
  nothing:
  single: 'Error: it''s
    here

    and there'
  double: "tab\t\
    \ and \"more\""
  time: "2026-01-02T03:04:05Z"
"#;
    let expected = json!({
        "count": 3, "empty": {}, "folded": "pods \"a\" is forbidden", "hash": "745666687f",
        "items": [{"name": "a", "ports": [80]}, "--flag=é"], "literal": "one\n  two\n\nthree\n", "managedFields": null,
        "nothing": null, "single": "Error: it's here\nand there", "double": "tab\t and \"more\"", "time": "2026-01-02T03:04:05Z",
    });
    assert_eq!(fast(yaml), Some(expected));
}

#[test]
fn anything_else_is_left_to_the_general_parser() {
    for yaml in
        ["a: 1\na: 2\n", "a: &x 1\n", "a: [1]\n", "a: 1 # one\n", "a: 'open\n", "a: b\n c: d\n", "a: 1", "a: 1\r\n"]
    {
        assert_eq!(fast(yaml), None, "{yaml}");
    }
}

/// Lines of the pieces that YAML gives a meaning to, so that about one document in ten is sound.
fn documents() -> impl Strategy<Value = String> {
    let one_of = |words: &'static [&'static str]| prop::sample::select(words);
    let start = one_of(&["", "", "", "", "  ", "  ", "- ", "  - ", "    "]);
    let key = one_of(&["a: ", "b: ", "c: ", "f:d: ", "e:", "g:", "", "1: "]);
    let value = one_of(&[
        "", "", "x", "x y", "1", "010", "1e3", "-2", "0x1f", "1.5", "1_0", "yes", "Null", "true", "10.0.0.1", "|",
        "|-", "|+", "|2", "'x'", "'x", "y'", "\"x\\", "\\ y\"", "\"\\n\"", "{}", "x #y", "x:", "-", "é", ".inf",
        "12:30",
    ]);
    let line = (start, key, value).prop_map(|(start, key, value)| format!("{start}{key}{value}\n"));
    prop::collection::vec(line, 1..5).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(5000) })]

    #[test]
    fn the_fast_path_equals_the_general_parser(yaml in documents()) {
        if let Some(fast) = fast(&yaml) {
            let expected = if yaml.trim_start().starts_with("- ") { json!([fast]) } else { fast };
            prop_assert_eq!(serde_saphyr::from_str::<Value>(&yaml).ok(), Some(expected));
        }
    }
}
