//! What the splitters find in a file, and the sink that they hand it to.

use super::describe::Description;
use super::outline::{Indentation, Outline};
use super::table::Row;
use crate::extract::damage::Damage;
use crate::model::ArtifactKind;
use crate::model::evidence::{Carrier, ObjectRef};

pub trait Sink {
    fn take(&mut self, record: Record);

    /// Offers what has been read of an indented JSON list, from the start of an item. Gives the length of the items that
    /// the sink knew without an outline and took, up to the start of the next.
    fn skim_ahead(&mut self, items: &[u8], indentation: Indentation) -> usize;

    /// Offers an item of an indented JSON list. If the sink declines it, it comes again as a [`Record::Document`].
    fn skim(&mut self, item: Outline) -> bool;
}

pub enum Record<'a> {
    Document(Document<'a>),
    JsonLine(JsonLine<'a>),
    EventRow(Box<EventRow<'a>>),
    /// The fields that `oc describe` prints above an object's events.
    Description(Box<Description>),
    Text(Text<'a>),
    /// A list without items.
    EmptyList,
    /// The heading of a table or of a description.
    Heading,
    /// The file's syntax shows it to be of this kind.
    Holds(ArtifactKind),
    /// What follows stands in the middle of other text, so a person may have abridged it.
    StartOfExcerpt,
    /// A flaw that the splitter went on after.
    Flaw(Damage),
}

/// One object, or one item of a list.
pub struct Document<'a> {
    pub syntax: Syntax,
    pub text: &'a [u8],
    pub line: Option<u64>,
    /// The kind of the items of its list, where the list says.
    pub list_kind: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Yaml,
}

/// A line that is one JSON object. It may be a log's, and owe nothing to Kubernetes.
pub struct JsonLine<'a> {
    pub text: &'a str,
    pub line: Option<u64>,
    /// It does not close.
    pub is_cut: bool,
    /// It stands among the lines of a log.
    pub in_log: bool,
}

pub struct EventRow<'a> {
    pub row: Row,
    /// The lines below it, which a wrap may have moved there.
    pub continuation: &'a str,
    pub line: Option<u64>,
    /// It is part of a list of events, and not of a log, a test's output or one object's description.
    pub is_listed: bool,
}

/// A log's line or a paragraph, with what is known about it from outside it.
#[derive(Default)]
pub struct Text<'a> {
    pub text: &'a str,
    pub line: Option<u64>,
    /// The format that quotes it.
    pub carrier: Option<Carrier>,
    /// The namespace that an earlier line named.
    pub namespace: Option<&'a str>,
    /// The object whose description it is part of.
    pub described: Option<ObjectRef>,
    /// A program wrote it as it stands: no person or terminal has wrapped or retyped it.
    pub is_verbatim: bool,
}

impl<'a> Text<'a> {
    pub fn bare(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }
}
