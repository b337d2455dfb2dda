//! The signatures that someone has triaged.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::Deserialize;

#[derive(Default)]
pub struct Waivers(Vec<Waiver>);

pub struct Waiver {
    signature: glob::Pattern,
    pub bug: String,
    pub expired: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    known: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    signature: String,
    bug: String,
    /// A TOML date, or the same in quotes.
    #[serde(alias = "expiry")]
    expires: toml::Value,
}

impl Waivers {
    /// A waiver holds through its last day.
    pub fn parse(text: &str, today: NaiveDate) -> Result<Self> {
        let file: File = toml::from_str(text).context("each [[known]] needs `signature`, `bug` and `expires`")?;
        let waiver = |Entry { signature, bug, expires }| {
            let date = expires
                .as_str()
                .map(str::to_owned)
                .or(expires.as_datetime().map(ToString::to_string))
                .unwrap_or_default();
            let last_day = date.get(..10).and_then(|day| day.parse::<NaiveDate>().ok());
            let last_day = last_day
                .with_context(|| format!("`expires` of {signature} must be a date such as 2026-12-31, not {date}"))?;
            let signature =
                glob::Pattern::new(&signature).with_context(|| format!("{signature} is not a valid pattern"))?;
            Ok(Waiver { signature, bug, expired: last_day < today })
        };
        Ok(Self(file.known.into_iter().map(waiver).collect::<Result<_>>()?))
    }

    /// The waiver that matches, one in force before one that has expired.
    pub fn waiver(&self, signature: &str) -> Option<&Waiver> {
        // A pattern may leave out the mechanism, or the workload too.
        let names = || signature.match_indices('/').map(|(end, _)| &signature[..end]).chain([signature]);
        let matching = self.0.iter().filter(|waiver| names().any(|name| waiver.signature.matches(name)));
        matching.min_by_key(|waiver| waiver.expired)
    }
}
