//! The signatures that someone has triaged.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::Deserialize;

use crate::model::Time;

#[derive(Default)]
pub struct Waivers(Vec<Waiver>);

pub struct Waiver {
    signature: glob::Pattern,
    pub bug: String,
    /// The last day on which a finding that it covers may have opened or returned.
    since: Option<NaiveDate>,
    pub expired: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    known: Vec<Entry>,
}

/// Its days are TOML dates, or the same in quotes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    signature: String,
    bug: String,
    since: Option<toml::Value>,
    #[serde(alias = "expiry")]
    expires: toml::Value,
}

impl Entry {
    fn day(&self, key: &str, value: &toml::Value) -> Result<NaiveDate> {
        let text = match value {
            toml::Value::String(text) => text.clone(),
            toml::Value::Datetime(date) => date.to_string(),
            other => format!("this {}", other.type_str()),
        };
        let day = text.get(..10).and_then(|day| day.parse().ok());
        day.with_context(|| format!("`{key}` of {} must be a date such as 2026-12-31, not {text}", self.signature))
    }
}

impl Waiver {
    /// A pattern may leave out the mechanism, or the workload too.
    pub fn matches(&self, signature: &str) -> bool {
        let mut names = signature.match_indices('/').map(|(end, _)| &signature[..end]).chain([signature]);
        names.any(|name| self.signature.matches(name))
    }

    /// Whoever triaged one breakage has not seen the next, so a waiver does not cover what began after it.
    fn covers(&self, opened_at: Option<Time>, returned: bool) -> bool {
        self.since.zip(opened_at).map_or(!returned, |(since, opened_at)| opened_at.date_naive() <= since)
    }
}

impl Waivers {
    /// A waiver holds through its last day.
    pub fn parse(text: &str, today: NaiveDate) -> Result<Self> {
        let file: File = toml::from_str(text)
            .context("each [[known]] needs `signature`, `bug` and `expires`, and may have `since`")?;
        let waiver = |entry: Entry| {
            Ok(Waiver {
                signature: glob::Pattern::new(&entry.signature)
                    .with_context(|| format!("{} is not a valid pattern", entry.signature))?,
                since: entry.since.as_ref().map(|since| entry.day("since", since)).transpose()?,
                expired: entry.day("expires", &entry.expires)? < today,
                bug: entry.bug,
            })
        };
        Ok(Self(file.known.into_iter().map(waiver).collect::<Result<_>>()?))
    }

    /// The waiver that matches, one in force before one that has expired.
    pub fn waiver(&self, signature: &str) -> Option<&Waiver> {
        self.0.iter().filter(|waiver| waiver.matches(signature)).min_by_key(|waiver| waiver.expired)
    }

    /// The same among those that cover a finding which opened, or returned, at this time.
    pub fn covering(&self, signature: &str, opened_at: Option<Time>, returned: bool) -> Option<&Waiver> {
        let covering = self.0.iter().filter(|waiver| waiver.matches(signature) && waiver.covers(opened_at, returned));
        covering.min_by_key(|waiver| waiver.expired)
    }

    /// The patterns that match none of these signatures.
    pub fn unused(&self, signatures: &BTreeSet<&str>) -> Vec<String> {
        let unused = self.0.iter().filter(|waiver| !signatures.iter().any(|signature| waiver.matches(signature)));
        unused.map(|waiver| waiver.signature.to_string()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIGNATURE: &str = "shop/cart/scc";

    fn waivers(entry: &str) -> Result<Waivers> {
        Waivers::parse(&format!("[[known]]\nsignature = 'shop'\nbug = 'BUG-1'\n{entry}"), "2026-06-20".parse()?)
    }

    fn is_covered(entry: &str, opened_at: &str, returned: bool) -> bool {
        let waivers = waivers(&format!("expires = 2026-06-30\n{entry}")).unwrap();
        waivers.covering(SIGNATURE, Some(opened_at.parse().unwrap()), returned).is_some()
    }

    #[test]
    fn a_waiver_covers_what_began_on_or_before_its_since() {
        for returned in [false, true] {
            assert!(is_covered("since = 2026-06-10", "2026-06-10T23:59:59Z", returned));
            assert!(!is_covered("since = '2026-06-10'", "2026-06-11T00:00:00Z", returned));
            assert_eq!(is_covered("", "2026-06-11T00:00:00Z", returned), !returned);
        }
    }

    #[test]
    fn a_waiver_holds_through_its_last_day() {
        let is_expired = |day| waivers(&format!("expires = {day}")).unwrap().waiver(SIGNATURE).unwrap().expired;
        assert_eq!(["2026-06-19", "2026-06-20", "2026-06-20T00:00:00Z"].map(is_expired), [true, false, false]);
    }

    #[test]
    fn a_pattern_matches_whole_parts_of_a_signature() {
        let waivers = waivers("expires = 2026-06-30").unwrap();
        assert!(waivers.unused(&[SIGNATURE].into()).is_empty());
        assert_eq!(waivers.unused(&["shopping/cart/scc"].into()), ["shop"]);
    }

    #[test]
    fn a_bad_date_is_named() {
        let error = waivers("expires = 2026-06-30\nsince = 'June 10'").err().unwrap();
        assert_eq!(error.to_string(), "`since` of shop must be a date such as 2026-12-31, not June 10");
    }
}
