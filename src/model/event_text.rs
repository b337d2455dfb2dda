//! The text of an event. A run may have very many long denials, so each is held once for its event and its sighting.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::refusal::Refusal;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct EventText {
    start: String,
    /// The refusal whose message is the rest of the text.
    end: Option<Arc<Refusal>>,
}

impl EventText {
    pub fn get(&self) -> Cow<'_, str> {
        match &self.end {
            Some(refusal) => Cow::Owned([&*self.start, &refusal.message].concat()),
            None => Cow::Borrowed(&self.start),
        }
    }

    /// Gives up its own copy of the refusal's message, if it ends in that.
    pub fn share_with(&mut self, refusal: Arc<Refusal>) {
        if let Some(start) = self.get().strip_suffix(&refusal.message) {
            *self = Self { start: start.to_owned(), end: Some(refusal) };
        }
    }
}

impl From<String> for EventText {
    fn from(start: String) -> Self {
        Self { start, end: None }
    }
}

impl From<EventText> for String {
    fn from(text: EventText) -> Self {
        text.get().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Mechanism, Mode};

    #[test]
    fn sharing_changes_no_text() {
        let message = "pods \"db\" is forbidden".to_owned();
        let refusal = Arc::new(Refusal { message, ..Refusal::new(Mechanism::Scc, Mode::Enforce) });
        for (whole, own) in [
            ("Error creating: pods \"db\" is forbidden", "Error creating: "),
            ("pods \"db\" is forbidden (5 times)", "pods \"db\" is forbidden (5 times)"),
        ] {
            let mut text = EventText::from(whole.to_owned());
            text.share_with(refusal.clone());
            assert_eq!((&*text.get(), &*text.start), (whole, own));
        }
    }
}
