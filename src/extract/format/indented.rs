//! The fast path for lists as `oc get -o json` lays them out.
//!
//! Whatever does not fit that layout exactly is left to the general path, which this one is tested against.

use super::outline::{Indentation, MAX_INDENTATION, Outliner, Search};
use super::record::Sink;
use crate::extract::window::Window;

/// A longer item is left to the general path, so that a list in another layout is not searched to its end.
const MAX_ITEM_BYTES: usize = 1 << 20;

pub struct IndentedItems {
    outliner: Outliner,
    /// What follows an item that is not the last, with the brace that opens the next.
    separator: Vec<u8>,
    /// An item did not end as this layout demands, so no later one is trusted to.
    lost: bool,
}

impl IndentedItems {
    /// The items that follow a list's opening bracket, if they are indented.
    pub fn at(bytes: &[u8]) -> Option<Self> {
        let indentation = |bytes: &[u8]| {
            let line = bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(b"\n")?;
            let width = line.iter().take(MAX_INDENTATION).position(|byte| *byte != b' ')?;
            Some((width, bytes.len() - line.len() + width))
        };
        let (item, brace) = indentation(bytes)?;
        let (key, _) = indentation(bytes[brace..].strip_prefix(b"{")?).filter(|(key, _)| *key > item)?;
        let separator = [b",", &bytes[..=brace]].concat();
        Some(Self { outliner: Outliner::new(Indentation { item, key }), separator, lost: false })
    }

    /// Offers the sink the items at the start of the window, and consumes those that it takes with the commas between
    /// them. True if it stopped after an item, and false if before one that is left to the general path.
    pub fn offer(&mut self, window: &mut Window, sink: &mut dyn Sink) -> bool {
        while !self.lost {
            window.consume(sink.skim_ahead(window.view(), self.outliner.indentation));
            let Some((len, gap)) = self.item_len(window) else { break };
            if !sink.skim(self.outliner.outline(&window.view()[..len])) {
                return false;
            }
            window.consume(len + gap);
            if gap == 0 {
                return true;
            }
        }
        self.lost = true;
        false
    }

    /// The length of the next item, and the distance from there to the one after it, which is 0 after the last.
    fn item_len(&mut self, window: &mut Window) -> Option<(usize, usize)> {
        let mut gap = None;
        let measure = |view: &[u8]| {
            let len = match self.outliner.search(view) {
                Search::Found(len) => len,
                Search::NeedsMore => return Ok(None),
                Search::OtherLayout => return Ok(Some(0)),
            };
            let after = &view[len..];
            if after.starts_with(&self.separator) {
                gap = Some(self.separator.len() - 1);
            } else if after.trim_ascii_start().starts_with(b"]") {
                gap = Some(0);
            }
            Ok((gap.is_some() || after.len() >= self.separator.len()).then_some(len))
        };
        window.until("an item", MAX_ITEM_BYTES, measure).ok()?.zip(gap)
    }
}
