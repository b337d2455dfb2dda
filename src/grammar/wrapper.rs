//! The object of a webhook's or a policy's denial. Such a message has no envelope, but a client's words may name it.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Refusal;

/// The words that clients put right before the message. An underscore stands for any spacing.
const WRAPPERS: [&str; 5] = [
    // Helm
    r#"cannot_patch_"NAME"_with_kind_KIND:"#,
    r"for_object_NS/NAME_[!-~]+,_Kind=KIND:",
    // kubectl apply
    r#"Kind=KIND"_Name:_"NAME",_Namespace:_"NS"_for:_"[^"]*":(?:_error_when_patching_"[^"]*":)?"#,
    // kubectl edit, and a policy's refusal with the status Invalid
    r#"KIND(?:\.[a-z0-9.]+)?_"NAME"_(?:could_not_be_patched|is_invalid):(?:_:)?"#,
    // Flux
    r"KIND/NS/NAME_(?:dry-run|apply)_failed[ -9;-~]*(?::_[A-Za-z]+)?(?:,_error)?:",
];

fn pattern(template: &str) -> Regex {
    let pattern = template
        .replace("NS", "(?<namespace>[a-z0-9-]*)")
        .replace("NAME", "(?<name>[a-z0-9.-]*)")
        .replace("KIND", "(?<kind>[A-Za-z]+)")
        .replace('_', r"[ \r\n]+");
    Regex::new(&pattern).expect("a valid pattern")
}

/// Notes the object that the text before the message names.
pub fn read(before: &str, refusal: &mut Refusal) {
    static PATTERNS: LazyLock<[Regex; WRAPPERS.len()]> =
        LazyLock::new(|| WRAPPERS.map(|template| pattern(&format!("{template}$"))));
    // Every wrapper has a name in quotes or a path, and an event's `Error creating:` has neither.
    if before.contains(['"', '/'])
        && let Some(found) = PATTERNS.iter().find_map(|pattern| pattern.captures(before.trim_end()))
    {
        note_object(&found, refusal);
    }
}

/// Notes the object in Kyverno's `resource Deployment/shop/web was blocked`.
pub fn read_kyverno_resource(refusal: &mut Refusal) {
    static RESOURCE: LazyLock<Regex> =
        LazyLock::new(|| pattern("^(?:resource|policy)_KIND/NS/NAME_(?:was_blocked|for_resource)"));
    let quote = refusal.reason.as_ref().map(|reason| &reason.quote).filter(|quote| quote.contains('/')).cloned();
    if let Some(found) = quote.as_deref().and_then(|quote| RESOURCE.captures(quote)) {
        note_object(&found, refusal);
    }
}

fn note_object(found: &regex::Captures, refusal: &mut Refusal) {
    let part = |name| found.name(name).map(|part| part.as_str().to_owned()).filter(|part| !part.is_empty());
    refusal.resource = part("kind").map(|kind| if kind == "Pod" { "pods".to_owned() } else { kind });
    refusal.name = part("name");
    refusal.namespace = part("namespace");
}
