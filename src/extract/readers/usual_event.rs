//! Takes apart an event that has the usual keys in the order and the indentation of `oc get events -o json`.
//!
//! Such events are most of a run's bytes. Their fixed text is only compared, and the rest is crossed 64 bytes at a time.
//! Every function is inlined, because only then is it compiled for the processor that `dispatch` has found.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::extract::format::Indentation;
use crate::grammar::may_start_denial;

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
    pub may_hold_denial: bool,
    pub reason: &'a [u8],
}

/// The event that `items` start with, and the items after it. `None` for any other item, and for the last.
#[inline(always)]
pub fn split_first<S: Simd>(simd: S, items: &[u8]) -> Option<(EventParts<'_>, &[u8])> {
    let mut cursor = Cursor { simd, bytes: &items[..items.len().min(MAX_BYTES)], at: 0 };
    cursor.pass(b"{\n            \"apiVersion\": \"v1\",\n            \"count\": ")?;
    while cursor.bytes.get(cursor.at)?.is_ascii_digit() {
        cursor.at += 1;
    }
    cursor.pass(b",\n            \"eventTime\": null,\n            \"firstTimestamp\": \"")?;
    let first_time = cursor.take::<SECOND_STAMP_LEN>()?;
    cursor.pass(b"\",\n            \"involvedObject\": {\n                ")?;

    let mut line = cursor;
    while line.pass(b"\"kind\": \"").is_none() {
        line.go_to(b'\n', 0)?;
        line.pass(b"\n                ")?;
    }
    let object_kind = line.plain_string()?;
    let object_start = cursor.at - "\n                ".len();
    cursor.pass_block(b"\n            }")?;
    let object = &items[object_start..cursor.at];

    cursor.pass(b",\n            \"kind\": \"Event\",\n            \"lastTimestamp\": \"")?;
    cursor.take::<SECOND_STAMP_LEN>()?;
    cursor.pass(b"\",\n            \"message\": \"")?;
    let message_start = cursor.at;
    cursor.go_to(b'\n', 0)?;
    cursor.at -= "\",".len();
    let may_hold_denial = may_start_denial(simd, items, message_start..cursor.at);

    cursor.pass(b"\",\n            \"metadata\": {\n")?;
    cursor.pass_block(b"\n            }")?;
    cursor.pass(b",\n            \"reason\": \"")?;
    let reason = cursor.plain_string()?;

    cursor.pass_block(b"\n        }")?;
    let json = &items[..cursor.at];
    cursor.pass(b",\n        {")?;
    let parts = EventParts { json, indentation: INDENTATION, first_time, object, object_kind, may_hold_denial, reason };
    Some((parts, &items[cursor.at - 1..]))
}

/// A place in some bytes. Its searches leave out the last of them, which do not fill a block.
///
/// A crash can leave a stretch of zeros where a denial was, so no search steps over one.
#[derive(Clone, Copy)]
struct Cursor<'a, S> {
    simd: S,
    bytes: &'a [u8],
    at: usize,
}

impl<'a, S: Simd> Cursor<'a, S> {
    #[inline(always)]
    fn peek<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.bytes.get(self.at..self.at + N)?.first_chunk()
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<&'a [u8; N]> {
        self.peek().inspect(|_| self.at += N)
    }

    /// Steps over `text`, if that is next.
    #[inline(always)]
    fn pass<const N: usize>(&mut self, text: &[u8; N]) -> Option<()> {
        (self.peek()? == text).then(|| self.at += N)
    }

    /// Stops before the next byte that is either.
    #[inline(always)]
    fn go_to(&mut self, one: u8, other: u8) -> Option<()> {
        loop {
            let block = u8x64::from_slice(self.simd, self.peek::<64>()?);
            let found = (block.simd_eq(one) | block.simd_eq(other)).to_bitmask();
            if found != 0 {
                self.at += found.trailing_zeros() as usize;
                return Some(());
            }
            self.at += 64;
        }
    }

    /// Steps past the next brace that `closing` ends in.
    #[inline(always)]
    fn pass_block<const N: usize>(&mut self, closing: &[u8; N]) -> Option<()> {
        loop {
            self.go_to(b'}', 0)?;
            self.pass(b"}")?;
            if self.bytes[..self.at].ends_with(closing) {
                return Some(());
            }
        }
    }

    /// The text up to the closing quote, if it is not empty and has no escapes.
    #[inline(always)]
    fn plain_string(mut self) -> Option<&'a [u8]> {
        let start = self.at;
        self.go_to(b'"', b'\\')?;
        self.peek().filter(|next| *next == b"\"" && self.at > start).map(|_| &self.bytes[start..self.at])
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    const EVENT: &str = r#"{
            "apiVersion": "v1",
            "count": 12,
            "eventTime": null,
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
    fn parts(first: &str) -> Option<([String; 4], bool)> {
        let items = format!("{first},\n        {EVENT}");
        let [best, baseline] = [Level::new(), Level::baseline()].map(|level| {
            let (event, later) = dispatch!(level, simd => split_first(simd, items.as_bytes()))?;
            assert_eq!(later, EVENT.as_bytes());
            let parts = [event.json, event.first_time, event.object_kind, event.reason];
            Some((parts.map(|part| String::from_utf8(part.to_vec()).unwrap()), event.may_hold_denial))
        });
        assert_eq!(best, baseline);
        best
    }

    #[test]
    fn an_event_as_oc_prints_it_is_taken_apart() {
        assert_eq!(parts(EVENT).unwrap().0, [EVENT, "2026-01-02T03:04:05Z", "Pod", "Pulled"]);
    }

    #[test]
    fn only_its_message_is_searched_for_a_denial() {
        let may_hold_denial = |usual| parts(&EVENT.replace(usual, "is forbidden")).unwrap().1;
        assert_eq!(["Pulled {", r#"\"}"#, "web.1"].map(may_hold_denial), [true, true, false]);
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
