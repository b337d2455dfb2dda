//! A forecast as a comment on a pull request.

use super::wording;
use crate::report::fix;
use crate::report::wording::count;
use crate::review::forecast::{Break, Forecast};
use crate::text::markdown;

/// GitHub takes 65,536 characters in a comment. The rest is room for the headline and the doubts.
const MAX_BYTES_OF_BREAKS: usize = 45_000;

pub fn render(forecast: &Forecast) -> String {
    let (headline, coverage) = (markdown(&wording::headline(forecast)), markdown(&wording::coverage(forecast)));
    let mut page = format!("**Admission forecast:** {headline}\n\n{coverage}\n");
    for (shown, row) in forecast.breaks.iter().enumerate() {
        let section = section(row);
        if page.len() + section.len() > MAX_BYTES_OF_BREAKS {
            let left_out = count(forecast.breaks.len() - shown, "more refusal");
            page += &format!("\nThis leaves out {left_out}, which `denylens forecast --format json` lists.\n");
            break;
        }
        page += &section;
    }
    let (doubts, more) = wording::doubts(forecast);
    if !doubts.is_empty() {
        page += "\n### Cannot be judged\n\n";
    }
    page.extend(doubts.iter().map(|(subject, reason)| format!("- {}: {}\n", markdown(subject), markdown(reason))));
    page.extend(more.map(|more| format!("- {}\n", markdown(&more))));
    page
}

fn section(row: &Break) -> String {
    let (subject, why, jobs) =
        (markdown(&wording::subject(row)), markdown(&row.summary), markdown(&wording::jobs(row)));
    let fix = fix::to_markdown(row.fix.as_deref().unwrap_or(wording::NO_FIX));
    format!("\n### {subject}\n\n{why}\n\n**Jobs:** {jobs}\n\n<details><summary>Fix</summary>\n\n{fix}\n\n</details>\n")
}
