//! No text makes the YAML splitter panic, and what its fast path accepts is what the general parser reads.

#![no_main]

use denylens_fuzz::{extract, read};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    read("events.yaml", text.as_bytes());
    // The fast path leaves these out.
    if let Some(json) = extract::block_yaml::to_json(text).filter(|_| !text.contains("managedFields")) {
        let fast: Value = serde_json::from_str(&json).expect("the fast path writes JSON");
        let general: Value = serde_saphyr::from_str(text).expect("the general parser accepts it");
        assert_eq!(&fast, if general.is_array() { &general[0] } else { &general });
    }
});
