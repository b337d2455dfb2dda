//! A quick test for text that no person has wrapped or retyped. False means that the grammar would find nothing.
//!
//! Every event's message takes it. Most are so short that a library's search costs more to enter than to run, so this
//! one can be inlined: only then is it compiled for the processor that `dispatch` has found.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

/// Every denial, as a program writes it, holds one of these. They avoid the characters that JSON encoders escape. A
/// test checks them against a message of every kind.
///
/// Any mix of the starts of one row is a false alarm, which costs time. These rows mix to few common words.
const HINTS: [&[&str]; u8::BITS as usize] = [
    &[" != ", " (container", " (volume"],
    &["quired SCC", "AppArmor:", "up service account"],
    &["API token found", "Warning: [", "FailedCreate"],
    &["ontext.", "PodSecurity", "go:70] ["],
    &["_failure", "denied the request", "orbidden"],
    &["non-root policy", "es (host", "NonRoot and"],
    &["CSIDriver ", ": Invalid value", "find annotation"],
    &["quota:", "AdmissionPolicy", "validate against"],
];

/// It starts with a hint, and is far more common than denials.
const RBAC_REFUSAL: &str = "orbidden: User ";

/// How much of each hint is looked for at once. None is shorter.
const START_LEN: usize = 4;
const BLOCK: usize = 64;
/// A block, and the rest of a start at its last byte.
const SPAN: usize = BLOCK + START_LEN - 1;

/// For each place in a start, and each value of a byte's low and high half: a bit for each row that has it there.
const ROWS_BY_HALF: [[[u8; 16]; 2]; START_LEN] = {
    let (mut rows, mut row) = ([[[0; 16]; 2]; START_LEN], 0);
    while row < HINTS.len() {
        let mut step = 0;
        while step < HINTS[row].len() * START_LEN {
            let (hint, place) = (HINTS[row][step / START_LEN], step % START_LEN);
            let byte = hint.as_bytes()[place] as usize;
            rows[place][0][byte % 16] |= 1 << row;
            rows[place][1][byte / 16] |= 1 << row;
            step += 1;
        }
        row += 1;
    }
    rows
};

pub fn may_hold_denial(bytes: &[u8]) -> bool {
    dispatch!(Level::new(), simd => may_start_denial(simd, bytes, 0..bytes.len()))
}

/// Whether a hint starts within this part of the bytes. It is quickest if a block of others follows the part.
#[inline(always)]
pub fn may_start_denial<S: Simd>(simd: S, bytes: &[u8], Range { mut start, end }: Range<usize>) -> bool {
    while start < end {
        let places = match bytes.get(start..start + SPAN).and_then(<[u8]>::first_chunk) {
            Some(span) => likely_places(simd, span),
            None => likely_places(simd, &with_zeros(&bytes[start..])),
        };
        if places != 0 && has_hint_at(places, &bytes[start..], end - start) {
            return true;
        }
        start += BLOCK;
    }
    false
}

/// A bit for each byte of the block at which a hint may start.
#[inline(always)]
fn likely_places<S: Simd>(simd: S, span: &[u8; SPAN]) -> u64 {
    let mut rows = u8x64::splat(simd, u8::MAX);
    for (place, [low, high]) in ROWS_BY_HALF.iter().enumerate() {
        let bytes = u8x64::from_slice(simd, &span[place..place + BLOCK]);
        rows &= u8x64::block_splat(u8x16::from_slice(simd, low)).swizzle_dyn_within_blocks(bytes & 15);
        rows &= u8x64::block_splat(u8x16::from_slice(simd, high)).swizzle_dyn_within_blocks(bytes >> 4);
    }
    !rows.simd_eq(0).to_bitmask()
}

#[inline(never)]
fn with_zeros(bytes: &[u8]) -> [u8; SPAN] {
    let mut span = [0; SPAN];
    span[..bytes.len()].copy_from_slice(bytes);
    span
}

/// Whether a hint starts at one of the places that are below `end`.
#[cold]
fn has_hint_at(mut places: u64, bytes: &[u8], end: usize) -> bool {
    while places != 0 && (places.trailing_zeros() as usize) < end {
        let starts_with = |text: &str| bytes[places.trailing_zeros() as usize..].starts_with(text.as_bytes());
        if HINTS.iter().any(|row| row.iter().copied().any(starts_with)) && !starts_with(RBAC_REFUSAL) {
            return true;
        }
        places &= places - 1;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every processor must say the same.
    fn starts_in(text: &str, len: usize) -> bool {
        let [best, baseline] = [Level::new(), Level::baseline()]
            .map(|level| dispatch!(level, simd => may_start_denial(simd, text.as_bytes(), 0..len)));
        assert_eq!(best, baseline);
        best
    }

    #[test]
    fn each_hint_is_found_wherever_the_blocks_fall() {
        for hint in HINTS.concat() {
            for at in (0..3).chain(BLOCK - 20..BLOCK + 3) {
                let text = "x".repeat(at) + hint;
                assert!(starts_in(&text, text.len()), "{text}");
                assert!(!starts_in(&text[..text.len() - 1], text.len() - 1), "{text}");
                let followed = text + &"é".repeat(BLOCK);
                assert_eq!([at, at + 1].map(|len| starts_in(&followed, len)), [false, true], "{followed}");
            }
        }
    }

    #[test]
    fn a_false_alarm_hides_no_hint_after_it() {
        assert!(!may_hold_denial(b"the content is valid"));
        assert!(may_hold_denial(b"the content is valid but forbidden"));
        assert!(!may_hold_denial(br#"pods is forbidden: User "ci" cannot list resource "pods""#));
        assert!(may_hold_denial(br#"pods is forbidden: User "ci" cannot list; pods "a" is forbidden: no providers"#));
    }
}
