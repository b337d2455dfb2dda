//! `--format sarif`: SARIF 2.1.0, as code scanning takes it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use strum::VariantArray;

use super::annotation::{Annotation, Topic};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(annotations: &[Annotation]) -> String {
    let rule = |topic: &Topic| {
        json!({
            "id": <&str>::from(topic),
            "shortDescription": {"text": topic.title()},
            "defaultConfiguration": {"level": topic.severity()},
        })
    };
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "denylens",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Topic::VARIANTS.iter().map(rule).collect::<Vec<_>>(),
            }},
            "results": annotations.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn result(Annotation { topic, file, line, message }: &Annotation) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(file, ESCAPED_IN_PATHS));
    json!({
        "ruleId": <&str>::from(topic),
        "level": topic.severity(),
        // In a SARIF message, `[text](target)` is a link.
        "message": {"text": message.replace("](", "] (")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
    })
}
