//! What a row of the decision table answers, and what it notes on the way.

use crate::advice::Question;

pub enum Fit {
    Yes,
    No,
    /// This row or a later one, depending on the answer.
    Open(Question),
}

#[derive(Default)]
pub struct Notes {
    pub evidence: Vec<String>,
    pub missing: Vec<String>,
}

impl Notes {
    pub fn saw(&mut self, fact: impl Into<String>) {
        self.evidence.push(fact.into());
    }

    pub fn lacks(&mut self, fact: &str) {
        if !self.missing.iter().any(|noted| noted == fact) {
            self.missing.push(fact.to_owned());
        }
    }

    pub fn lacks_namespace(&mut self) {
        self.lacks(Question::NamespaceAnnotations.missing_evidence());
    }

    pub fn lacks_pod(&mut self) {
        self.lacks(Question::PodScc.missing_evidence());
    }
}
