//! The splitters agree with serde_json, and searching an indented list gives what parsing it would.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::fixture::*;
use crate::extract::format::{self, Indentation, Outline, Record, Sink};
use crate::extract::limits::MAX_RECORD_BYTES;
use crate::extract::window::{Copied, Window};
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

    fn skim_ahead(&mut self, _: &[u8], _: Indentation) -> usize {
        0
    }

    fn skim(&mut self, item: Outline) -> bool {
        let members = item.members().map(|member| str::from_utf8(member).unwrap().trim_end_matches(','));
        let of_one = |member| serde_json::from_str::<Map<_, _>>(&format!("{{{member}}}")).unwrap();
        assert!(members.map(of_one).map(|one| one.len()).all(|len| len == 1));
        self.0.push(serde_json::from_slice(item.text).unwrap());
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
    (one_of(&["shop", "bank", ""]), kind, reason, prop::sample::select(texts), any::<u8>(), 0..12).prop_map(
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
                5 => item["metadata"] = json!({}),
                6 => item["metadata"]["managedFields"] = json!([{"fieldsV1": {"f:message": {}, "f:reason": {}}}]),
                7 => {
                    let object = json!({"fieldPath": "spec.containers{a}", "kind": kind, "name": "agent", "namespace": namespace});
                    item["involvedObject"] = object;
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
            let (mut body, mut parsed) = (Copied::new(&list[..]), Parsed::default());
            let mut window = Window::new(&mut body, false);
            format::check_content(&mut window).and_then(|()| format::split(&mut window, false, &mut parsed)).unwrap();
            prop_assert_eq!(&Value::from(parsed.0), &serde_json::from_slice::<Value>(&list).unwrap()["items"]);
        }
    }

    /// A list on one line has no indentation, so it takes the general path.
    #[test]
    fn the_fast_path_equals_the_general_one(items in prop::collection::vec(items(), 1..30), width in prop_oneof![Just(4), 1..4_usize], crlf: bool) {
        let comparable = |body: Vec<u8>| {
            let mut evidence = read("events.json", body);
            evidence.artifacts[0].bytes = None;
            Evidence { content_hash: 0, ..evidence }
        };
        let fast = String::from_utf8(indented(&items, width)).unwrap().replace('\n', if crlf { "\r\n" } else { "\n" });
        prop_assert_eq!(comparable(fast.into()), comparable(json!({ "items": items }).to_string().into()));
    }
}

#[test]
fn zeros_anywhere_among_ordinary_events_make_the_list_unreadable() {
    let list = indented(&vec![event("shop", "Pod", "Pulled", &"Pulled an image. ".repeat(5), 1); 12], 4);
    let item_len = list.len() / 12;
    for start in (6 * item_len..7 * item_len).step_by(7) {
        // One that is as long as an item leaves the layout as it was.
        for len in [32, item_len] {
            let mut damaged = list.clone();
            damaged[start..start + len].fill(0);
            assert!(!read("events.json", damaged).observed(), "{len} zeros at {start}");
        }
    }
}

#[test]
fn a_status_that_is_out_of_line_is_still_searched() {
    let pod = json!({"kind": "Pod", "metadata": {"name": "agent", "namespace": "shop"}, "spec": {}, "status": {"message": DENIAL}});
    let list = String::from_utf8(indented(&[pod], 4)).unwrap().replace("    \"status\"", "\"status\"");
    assert_eq!(sightings(&read("pods.json", list)), ["shop Pod/agent"]);
}

#[test]
fn a_record_over_the_limit_is_refused_after_one_that_made_room_for_it() {
    let of_len = |len| event("shop", "Pod", "Pulled", &"a".repeat(len), 1);
    let without_layout = json!({"text": "a".repeat(MAX_RECORD_BYTES - 100)}).to_string();
    let list = indented(&[of_len(1), json!("first"), of_len(MAX_RECORD_BYTES), of_len(1)], 4);
    let list = String::from_utf8(list).unwrap().replace("\"first\"", &without_layout);
    assert_eq!(warnings(&read("events.json", list)), ["events.json too_large"]);
}
