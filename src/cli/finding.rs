//! The argument of the commands that take a finding's id.

use anyhow::{Context, Result};

use super::args::{Common, Reading};
use super::terminal::tell;
use crate::query::Session;
use crate::review::Finding;
use crate::review::lookup::{self, Found};

pub fn parse_id(text: &str) -> Result<String, &'static str> {
    lookup::parse_id(text).ok_or("an id is 12 hexadecimal digits; `denylens regressions` and the report show them")
}

pub async fn load(id: &str, reading: &Reading, common: &Common) -> Result<Finding> {
    let session = Session::open(&common.store()?, &reading.settings()?).await?;
    let found = lookup::find(&session, &reading.selection()?, id).await?;
    found.map(noting_if_past).with_context(|| unknown_id(id))
}

pub fn unknown_id(id: &str) -> String {
    format!("the store has no finding {id}; `denylens regressions` lists the open ones")
}

pub fn noting_if_past(Found { finding, is_past }: Found) -> Finding {
    if is_past {
        let payload = finding.payload.as_deref().unwrap_or_default();
        tell(&format!("note: {} is no longer open; this is how it stood on {payload}", finding.id));
    }
    finding
}
