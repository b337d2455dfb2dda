//! No bytes make `check` or its fixes panic.

#![no_main]

use denylens_fuzz::check::{Options, Way, check};
use denylens_fuzz::manifest;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().expect("the temporary folder works");
    std::fs::write(file.path(), bytes).expect("the temporary folder works");
    let manifests = manifest::read(&[file.path().to_owned()]).expect("bad input is no error");
    let way = if bytes.len().is_multiple_of(2) { Way::Pod } else { Way::Grant };
    check(&manifests, &Options::default(), Some(way));
});
