//! No bytes make the readers or the judge panic, and the search of an indented list finds the denials that the general
//! path finds in the same list on one line.

#![no_main]

use denylens_fuzz::model::evidence::Sighting;
use denylens_fuzz::{model, read};
use serde_json::{Value, json};

fn refusals(json: String) -> Vec<(model::Mechanism, Vec<model::Rule>)> {
    let sightings = read("events.json", json.as_bytes()).clusters.into_values().flat_map(|cluster| cluster.sightings);
    sightings.map(|Sighting { refusal, .. }| (refusal.mechanism, refusal.rules())).collect()
}

/// As `oc` does it.
fn indented_by_four(by_two: &str) -> String {
    by_two.lines().flat_map(|line| [&line[..line.len() - line.trim_start().len()], line, "\n"]).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read("events.json", bytes);
    if let Ok(Value::Object(mut list)) = serde_json::from_slice(bytes)
        && let Some(items @ Value::Array(_)) = list.remove("items")
    {
        let list = json!({ "items": items });
        let (general, by_two) = (refusals(list.to_string()), format!("{list:#}"));
        assert_eq!(refusals(indented_by_four(&by_two)), general);
        assert_eq!(refusals(by_two), general);
    }
});
