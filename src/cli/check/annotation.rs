//! What a pull request shows on its lines: each refusal, each verdict that is unknown, and each problem of the input.

use crate::admission::Verdict;
use crate::check::Checked;
use crate::manifest::{Problem, STANDARD_INPUT};
use crate::model::Mechanism;

#[derive(Clone, Copy, PartialEq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Scc,
    Psa,
    Unknown,
    BadInput,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Scc => "SCC admission would refuse this workload",
            Self::Psa => "Pod Security would refuse this workload",
            Self::Unknown => "The input does not say whether this workload would be admitted",
            Self::BadInput => "This manifest cannot be judged",
        }
    }

    /// SARIF and GitHub Actions use the same two words.
    pub fn severity(self) -> &'static str {
        if self == Self::Unknown { "warning" } else { "error" }
    }
}

pub struct Annotation<'a> {
    pub topic: Topic,
    pub file: &'a str,
    pub line: i64,
    pub message: String,
}

pub fn annotations<'a>(rows: &'a [Checked], problems: &'a [Problem]) -> Vec<Annotation<'a>> {
    let of_problems = problems.iter().map(|Problem { location, message }| {
        let (file, line) = place(&location.file, location.line as i64, location.chart_template.as_deref());
        Annotation { topic: Topic::BadInput, file, line, message: message.clone() }
    });
    of_problems.chain(rows.iter().filter_map(of_row)).collect()
}

fn of_row(row: &Checked) -> Option<Annotation<'_>> {
    let topic = match (row.verdict, row.mechanism) {
        (Verdict::Admitted, _) => return None,
        (Verdict::Unknown, _) => Topic::Unknown,
        (Verdict::Refused, Some(Mechanism::Psa)) => Topic::Psa,
        (Verdict::Refused, _) => Topic::Scc,
    };
    let first_field = row.violations.iter().map(|field| field.line).min();
    let (file, line) = place(&row.file, first_field.unwrap_or(row.line), row.chart_template.as_deref());
    let mut lines = vec![format!("{}: {}", row.title(), row.summary)];
    lines.extend(row.violations.iter().map(|field| format!("- {}", field.detail)));
    lines.extend(row.fix.iter().map(|fix| format!("Fix: {fix}")));
    lines.extend(row.assumptions.iter().map(|assumption| format!("Assumed: {assumption}")));
    Some(Annotation { topic, file, line, message: lines.join("\n") })
}

/// Standard input is in no pull request, but the template that Helm rendered it from may be.
fn place<'a>(file: &'a str, line: i64, chart_template: Option<&'a str>) -> (&'a str, i64) {
    match chart_template {
        Some(template) if file == STANDARD_INPUT => (template, 1),
        _ => (file.trim_start_matches("./"), line),
    }
}
