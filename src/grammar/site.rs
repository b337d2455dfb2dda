//! The place of an anchor in a text, from which a parser reads outwards.

use std::ops::Range;

use crate::model::Refusal;

/// What an anchor's parser is given.
pub struct Site<'a> {
    /// The cleaned text, up to where this message must have ended.
    pub text: &'a str,
    /// Where the text that no earlier message took begins.
    pub floor: usize,
    pub anchor: Range<usize>,
}

impl<'a> Site<'a> {
    /// How far back a parser may look. It keeps the time linear, and is above any name or log header.
    const MAX_LOOK_BACK: usize = 512;

    pub fn before(&self) -> &'a str {
        let from = self.text.ceil_char_boundary(self.anchor.start.saturating_sub(Self::MAX_LOOK_BACK));
        &self.text[from.max(self.floor)..self.anchor.start]
    }

    pub fn anchored(&self) -> &'a str {
        &self.text[self.anchor.start..]
    }

    pub fn after(&self) -> &'a str {
        &self.text[self.anchor.end..]
    }

    /// From the anchor to where a parser stopped and left `rest`.
    pub fn span_to(&self, rest: &str) -> Range<usize> {
        self.anchor.start..self.text.len() - rest.len()
    }
}

/// A message's body and where it lies.
pub type Parsed = Option<(Refusal, Range<usize>)>;
