//! Adds a waiver to the text of a file of known signatures, and leaves the rest of it as it was written.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

pub struct NewWaiver<'a> {
    pub signature: &'a str,
    pub bug: &'a str,
    pub since: NaiveDate,
    pub expires: NaiveDate,
}

impl NewWaiver<'_> {
    /// The file's new text. An entry for the very same signature is renewed in place.
    pub fn add_to(&self, text: &str) -> Result<String> {
        let mut file: DocumentMut = text.parse()?;
        // A folded namespace ends in `*`, which must not become a pattern for its neighbours.
        let pattern = glob::Pattern::escape(self.signature);
        // In a file of comments alone they count as its end, and would follow the first entry.
        let opening = if file.is_empty() { text } else { "" };
        if file.is_empty() {
            file.set_trailing("");
        }
        let known = file.entry("known").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        let entries = known.as_array_of_tables_mut().context("its entries must be written as [[known]] tables")?;
        let existing = entries.iter().position(|entry| entry.get("signature").and_then(Item::as_str) == Some(&pattern));
        match existing.and_then(|position| entries.get_mut(position)) {
            Some(entry) => self.fill(entry, &pattern)?,
            None => {
                let mut entry = Table::new();
                self.fill(&mut entry, &pattern)?;
                entries.push(entry);
            }
        }
        let lines: Vec<_> =
            opening.lines().map(str::to_owned).chain(file.to_string().lines().map(str::to_owned)).collect();
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(lines.join(line_end) + line_end)
    }

    fn fill(&self, entry: &mut Table, pattern: &str) -> Result<()> {
        let date = |day: NaiveDate| day.to_string().parse::<Value>();
        let expiry_key = if entry.contains_key("expiry") { "expiry" } else { "expires" };
        let values = [
            ("signature", pattern.into()),
            ("bug", self.bug.into()),
            ("since", date(self.since)?),
            (expiry_key, date(self.expires)?),
        ];
        for (key, mut value) in values {
            // The comment at the end of a line belongs to its value.
            if let Some(old) = entry.get(key).and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            }
            entry[key] = Item::Value(value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY: &str =
        "[[known]]\nsignature = \"e2e-[*]/agent/scc\"\nbug = \"B-2\"\nsince = 2026-06-01\nexpires = 2026-06-15\n";

    fn added_to(text: &str) -> String {
        let [since, expires] = ["2026-06-01", "2026-06-15"].map(|day| day.parse().unwrap());
        NewWaiver { signature: "e2e-*/agent/scc", bug: "B-2", since, expires }.add_to(text).unwrap()
    }

    #[test]
    fn what_the_file_had_stays_above_the_new_entry() {
        assert_eq!(added_to(""), ENTRY);
        assert_eq!(added_to("# Ours"), format!("# Ours\n{ENTRY}"));
        let other = "# Ours\n[[known]]\nsignature = 'dns' # all of it\nbug = 'B-1'\nexpires = '2026-01-01'\n";
        assert_eq!(added_to(other), format!("{other}\n{ENTRY}"));
        assert_eq!(added_to(&other.replace('\n', "\r\n")), format!("{other}\n{ENTRY}").replace('\n', "\r\n"));
    }

    #[test]
    fn a_renewal_keeps_the_entrys_comments() {
        let old = "[[known]]\nsignature = \"e2e-[*]/agent/scc\"\n# Asked twice\nbug = \"B-1\" # theirs\nexpiry = 2026-01-01\n";
        assert_eq!(
            added_to(old),
            old.replace("B-1", "B-2").replace("2026-01-01", "2026-06-15") + "since = 2026-06-01\n"
        );
    }
}
