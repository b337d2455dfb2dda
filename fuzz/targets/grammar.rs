//! No text makes the grammar panic, and the places of its messages are in order and within the text.

#![no_main]

use denylens_fuzz::grammar;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (scan, mut floor) = (grammar::scan(text), 0);
    for (_, span) in &scan.found {
        assert!(floor <= span.start && scan.text.get(span.clone()).is_some());
        floor = span.end;
    }
});
