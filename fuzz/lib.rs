//! The modules that read untrusted input, compiled from denylens's own source.

#![allow(dead_code, unused_imports, private_interfaces)]

#[path = "../src/admission/mod.rs"]
pub mod admission;
#[path = "../src/advice/mod.rs"]
pub mod advice;
#[path = "../src/check/mod.rs"]
pub mod check;
#[path = "../src/extract/mod.rs"]
pub mod extract;
#[path = "../src/grammar/mod.rs"]
pub mod grammar;
#[path = "../src/judge/mod.rs"]
pub mod judge;
#[path = "../src/manifest/mod.rs"]
pub mod manifest;
#[path = "../src/model/mod.rs"]
pub mod model;
#[path = "../src/text.rs"]
pub mod text;

/// The part that needs no network.
#[path = "../src/source"]
pub mod source {
    mod address;
    pub mod local;

    pub use address::{Place, RunAddress};
}

/// The evidence of one file, once it has also been judged.
pub fn read(name: &str, mut body: &[u8]) -> model::evidence::Evidence {
    let mut extractor =
        extract::Extractor::new(extract::layout::Layout::of_dump(), model::KeptEvents::Breakages, false);
    extractor.read(name, &mut body);
    let evidence = extractor.finish().expect("the temporary folder works");
    judge::judge(judge::Origin::default(), &evidence, &mut |_| {});
    evidence
}
