//! Takes apart an event that has the usual keys in the order and the indentation of `oc get events -o json`.
//!
//! Such events are most of a run's bytes. Their fixed text is only compared, and the rest is crossed 64 bytes at a time.
//! Every function is inlined, because only then is it compiled for the processor that `dispatch` has found.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::extract::format::Indentation;

pub const INDENTATION: Indentation = Indentation { item: 8, key: 12 };
pub const SECOND_STAMP_LEN: usize = "2026-01-02T03:04:05Z".len();
/// Nearly every event is shorter. A search for a brace that is not there goes no further, which keeps the time linear.
const MAX_BYTES: usize = 8 << 10;

/// What says whether an event matters. The texts are as the JSON has them, without their quotes.
pub struct EventParts<'a> {
    pub json: &'a [u8],
    pub indentation: Indentation,
    pub first_time: &'a [u8],
    /// The lines of `involvedObject`.
    pub object: &'a [u8],
    pub object_kind: &'a [u8],
    pub message: &'a [u8],
    pub reason: &'a [u8],
}

/// The event that `items` start with, and the items after it. `None` for any other item, and for the last.
#[inline(always)]
pub fn split_first<S: Simd>(simd: S, items: &[u8]) -> Option<(EventParts<'_>, &[u8])> {
    let near = &items[..items.len().min(MAX_BYTES)];
    let (head, rest) = split_at(simd, near.strip_prefix(b"{")?, b'{')?;
    let head = head.strip_suffix(b"\",\n            \"involvedObject\": ")?;
    let (head, first_time) = head.split_last_chunk::<SECOND_STAMP_LEN>()?;
    head.strip_suffix(b"\n            \"firstTimestamp\": \"")?;

    let mut line = rest.strip_prefix(b"\n                ")?;
    let (object, after_object) = split_block(simd, rest, b"\n            }")?;
    while !line.starts_with(b"\"kind\": \"") {
        line = split_at(simd, line, b'\n')?.1.strip_prefix(b"                ")?;
    }
    let object_kind = plain_string(simd, line.strip_prefix(b"\"kind\": \"")?)?;

    let rest = after_object.strip_prefix(b",\n            \"kind\": \"Event\",\n            \"lastTimestamp\": \"")?;
    let rest = rest.get(SECOND_STAMP_LEN..)?.strip_prefix(b"\",\n            \"message\": \"")?;
    let (message, rest) = split_at(simd, rest, b'\n')?;
    let message = message.strip_suffix(b"\",")?;

    let rest = split_block(simd, rest.strip_prefix(b"            \"metadata\": {\n")?, b"\n            }")?.1;
    let rest = rest.strip_prefix(b",\n            \"reason\": \"")?;
    let reason = plain_string(simd, rest)?;

    let rest = split_block(simd, rest, b"\n        }")?.1;
    let (json, rest) = items.split_at(near.len() - rest.len());
    let later_items = rest.strip_prefix(b",\n        ").filter(|later| later.starts_with(b"{"))?;
    Some((EventParts { json, indentation: INDENTATION, first_time, object, object_kind, message, reason }, later_items))
}

/// Splits after the next brace that `closing` ends in.
#[inline(always)]
fn split_block<'a, S: Simd, const N: usize>(
    simd: S,
    bytes: &'a [u8],
    closing: &[u8; N],
) -> Option<(&'a [u8], &'a [u8])> {
    let mut rest = bytes;
    loop {
        rest = split_at(simd, rest, b'}')?.1;
        let block = &bytes[..bytes.len() - rest.len()];
        if block.ends_with(closing) {
            return Some((block, rest));
        }
    }
}

/// The text up to the closing quote, if it is not empty and has no escapes.
#[inline(always)]
fn plain_string<S: Simd>(simd: S, bytes: &[u8]) -> Option<&[u8]> {
    split_unless(simd, bytes, b'"', b'\\').map(|(text, _)| text).filter(|text| !text.is_empty())
}

/// A crash can leave a stretch of zeros where a denial was, so none is ever stepped over.
#[inline(always)]
fn split_at<S: Simd>(simd: S, bytes: &[u8], wanted: u8) -> Option<(&[u8], &[u8])> {
    split_unless(simd, bytes, wanted, 0)
}

/// Splits around `wanted`, unless `unwanted` comes first. The last bytes, which do not fill a block, are not searched.
#[inline(always)]
fn split_unless<S: Simd>(simd: S, bytes: &[u8], wanted: u8, unwanted: u8) -> Option<(&[u8], &[u8])> {
    let mut start = 0;
    for block in bytes.as_chunks::<64>().0 {
        let block = u8x64::from_slice(simd, block);
        let found = (block.simd_eq(wanted) | block.simd_eq(unwanted)).to_bitmask();
        if found != 0 {
            let (before, rest) = bytes.split_at_checked(start + found.trailing_zeros() as usize)?;
            return Some((before, rest.strip_prefix(&[wanted])?));
        }
        start += 64;
    }
    None
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    const EVENT: &str = r#"{
            "apiVersion": "v1",
            "firstTimestamp": "2026-01-02T03:04:05Z",
            "involvedObject": {
                "apiVersion": "v1",
                "fieldPath": "spec.containers{web}",
                "kind": "Pod"
            },
            "kind": "Event",
            "lastTimestamp": "2026-01-02T03:04:06Z",
            "message": "Pulled {\"web\"}",
            "metadata": {
                "name": "web.1"
            },
            "reason": "Pulled",
            "source": {},
            "type": "Normal"
        }"#;

    /// The parts of the first of two events. Every processor must find the same.
    fn parts(first: &str) -> Option<[String; 5]> {
        let items = format!("{first},\n        {EVENT}");
        let [best, baseline] = [Level::new(), Level::baseline()].map(|level| {
            let (event, later) = dispatch!(level, simd => split_first(simd, items.as_bytes()))?;
            assert_eq!(later, EVENT.as_bytes());
            let parts = [event.json, event.first_time, event.object_kind, event.message, event.reason];
            Some(parts.map(|part| String::from_utf8(part.to_vec()).unwrap()))
        });
        assert_eq!(best, baseline);
        best
    }

    #[test]
    fn an_event_as_oc_prints_it_is_taken_apart() {
        assert_eq!(parts(EVENT).unwrap(), [EVENT, "2026-01-02T03:04:05Z", "Pod", r#"Pulled {\"web\"}"#, "Pulled"]);
    }

    #[test]
    fn any_other_is_declined() {
        for (usual, other) in [
            (r#""2026-01-02T03:04:05Z""#, "null"),
            (r#""kind": "Pod""#, r#""name": "web""#),
            (r#""reason": "Pulled""#, r#""reason": "Fail\u0065dCreate""#),
            ("{\n                \"name\": \"web.1\"\n            }", "{}"),
            ("Pulled {", "Pulled\n{"),
            ("Pulled {", &"Pulled {".repeat(MAX_BYTES / 8)),
            ("\n", "\r\n"),
        ] {
            assert_eq!(parts(&EVENT.replace(usual, other)), None, "{other}");
        }
    }
}
