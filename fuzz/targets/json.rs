//! No bytes make the readers or the judge panic, and the search of an indented list finds the denials that the general
//! path finds in the same list on one line.

#![no_main]
#![allow(dead_code, unused_imports)]
#[path = "../../src/admission/mod.rs"]
mod admission;
#[path = "../../src/advice/mod.rs"]
mod advice;
#[path = "../../src/extract/mod.rs"]
mod extract;
#[path = "../../src/grammar/mod.rs"]
mod grammar;
#[path = "../../src/judge/mod.rs"]
mod judge;
#[path = "../../src/model/mod.rs"]
mod model;

use model::evidence::{Evidence, Sighting};
use serde_json::{Value, json};

fn read(mut body: &[u8]) -> Evidence {
    let mut extractor =
        extract::Extractor::new(extract::layout::Layout::of_dump(), model::KeptEvents::Breakages, false);
    extractor.read("events.json", &mut body);
    extractor.finish()
}

fn refusals(json: String) -> Vec<(model::Mechanism, Vec<model::Rule>)> {
    let sightings = read(json.as_bytes()).clusters.into_values().flat_map(|cluster| cluster.sightings);
    sightings.map(|Sighting { refusal, .. }| (refusal.mechanism, refusal.rules())).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    judge::judge(judge::Origin::default(), &read(bytes), &mut |_| {});
    if let Ok(Value::Object(mut list)) = serde_json::from_slice(bytes)
        && let Some(items @ Value::Array(_)) = list.remove("items")
    {
        let list = json!({ "items": items });
        assert_eq!(refusals(format!("{list:#}")), refusals(list.to_string()));
    }
});
