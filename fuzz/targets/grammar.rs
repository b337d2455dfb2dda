//! No text makes the grammar panic, and the places of its messages are in order and within the text.

#![no_main]
#![allow(dead_code, unused_imports)]
#[path = "../../src/admission/mod.rs"]
mod admission;
#[path = "../../src/grammar/mod.rs"]
mod grammar;
#[path = "../../src/model/mod.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (scan, mut floor) = (grammar::scan(text), 0);
    for (_, span) in &scan.found {
        assert!(floor <= span.start && scan.text.get(span.clone()).is_some());
        floor = span.end;
    }
});
