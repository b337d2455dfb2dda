//! The splitters agree with serde_json, and searching an indented list gives what parsing it would.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::fixture::*;
use crate::extract::format::{self, Indentation, Record, Sink};
use crate::extract::window::Window;
use crate::model::evidence::Evidence;

/// Parses each item that it is given with serde_json.
#[derive(Default)]
struct Parsed(Vec<Value>);

impl Sink for Parsed {
    fn take(&mut self, record: Record) {
        if let Record::Document(document) = record {
            self.0.push(serde_json::from_slice(document.text).unwrap());
        }
    }

    fn skim(&mut self, item: &[u8], _: Indentation) -> bool {
        self.0.push(serde_json::from_slice(item).unwrap());
        true
    }
}

/// Any JSON, with texts made of the characters that a splitter could mistake for syntax.
fn values() -> impl Strategy<Value = Value> {
    let text = r#"[\[\]{}",:\\\n a]{0,8}"#;
    let leaf = prop_oneof![Just(Value::Null), any::<i32>().prop_map(Value::from), text.prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let members = prop::collection::vec((text, inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), members]
    })
}

fn items() -> impl Strategy<Value = Value> {
    let texts = vec![
        format!("Error creating: {DENIAL}"),
        "container has runAsNonRoot and image will run as root".to_owned(),
        "Created pod: agent-x7k2p".to_owned(),
        "\n        },\n        {\n            \"involvedObject\": {\\ é".to_owned(),
        "secrets is forbidden: User \"ci\" cannot list resource".to_owned(),
    ];
    let one_of = |words: &'static [&'static str]| prop::sample::select(words);
    let kind = one_of(&["Pod", "DaemonSet", "Namespace", "Node"]);
    let reason = one_of(&["FailedCreate", "SuccessfulCreate", "Started", "CreatedSCCRanges"]);
    (one_of(&["shop", "bank", ""]), kind, reason, prop::sample::select(texts), any::<u8>(), 0..8).prop_map(
        |(namespace, kind, reason, text, second, shape)| {
            let mut item = event(namespace, kind, reason, &text, second);
            match shape {
                0 => item["eventTime"] = item["firstTimestamp"].take().as_str().map(|time| time.replace('Z', ".5Z")).into(),
                1 => item["involvedObject"] = json!({}),
                2 => item["related"] = json!({"kind": "Job", "namespace": "elsewhere"}),
                3 | 4 => {
                    let metadata = json!({"labels": {"namespace": "x"}, "name": format!("agent-{second}"), "namespace": namespace});
                    item = json!({"kind": kind, "metadata": metadata, "status": {"message": text}});
                }
                _ => {}
            }
            item
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn a_list_is_split_into_the_items_that_serde_json_finds(items in prop::collection::vec(values(), 1..8), width in 1..5_usize) {
        for list in [indented(&items, width), json!({ "items": items }).to_string().into()] {
            let (mut body, mut parsed) = (&list[..], Parsed::default());
            let mut window = Window::new(&mut body, false);
            format::check_content(&mut window).and_then(|()| format::split(&mut window, false, &mut parsed)).unwrap();
            prop_assert_eq!(&Value::from(parsed.0), &serde_json::from_slice::<Value>(&list).unwrap()["items"]);
        }
    }

    /// A list on one line has no indentation, so it takes the general path.
    #[test]
    fn the_fast_path_equals_the_general_one(items in prop::collection::vec(items(), 1..30), width in 1..5_usize, crlf: bool) {
        let comparable = |body: Vec<u8>| {
            let mut evidence = read("events.json", body);
            evidence.artifacts[0].bytes = None;
            Evidence { content_hash: 0, ..evidence }
        };
        let fast = String::from_utf8(indented(&items, width)).unwrap().replace('\n', if crlf { "\r\n" } else { "\n" });
        prop_assert_eq!(comparable(fast.into()), comparable(json!({ "items": items }).to_string().into()));
    }
}
