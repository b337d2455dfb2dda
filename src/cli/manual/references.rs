//! The pages of rules and of built-in queries.

use strum::VariantNames;

use crate::admission::psa;
use crate::model::{Rule, plain_words, sorted_rules};
use crate::query::named;

pub fn rules() -> String {
    let rules = Rule::VARIANTS.iter().filter_map(|word| word.parse::<Rule>().ok());
    let rules: String = rules.map(|rule| format!("| `{rule}` | {} |\n", plain_words(rule))).collect();
    let checks: String = psa::CHECKS.iter().map(check_row).collect();
    format!(
        "# Rules\n\n<!-- Written by `denylens manual rules`. Edit src/model/security.rs and src/admission/psa/ instead. -->\n\n\
         A rule is one thing about a pod that pod security can refuse, whichever mechanism does.\n\n\
         | Rule | The pod |\n|---|---|\n{rules}\n\
         ## Pod Security checks\n\n\
         `restricted` has the checks of `baseline` too, and a namespace that pins its `enforce-version` has only those that\n\
         existed in that version of Kubernetes.\n\n\
         | Check | Level | Since | It refuses | Its `rule` |\n|---|---|---|---|---|\n{checks}"
    )
}

fn check_row(check: &psa::Check) -> String {
    let worded = psa::CHECKS.iter().find(|other| check.wordings.is_empty() && Some(other.id) == check.replaces);
    let rules = worded.unwrap_or(check).wordings.iter().map(|wording| wording.rule);
    let rules = sorted_rules(rules.filter(|rule| *rule != Rule::Other));
    let rules: Vec<_> = rules.iter().map(|rule| format!("`{rule}`")).collect();
    format!("| `{}` | {} | 1.{} | {} | {} |\n", check.id, check.level, check.since, check.refuses, rules.join(", "))
}

pub fn queries() -> String {
    let row = |query: named::NamedQuery| {
        let parameters = query.parameters().map(|it| format!("`{}={}`: {}", it.name, it.default, it.help));
        format!("| `{}` | {} | {} |\n", query.name, query.description(), parameters.collect::<Vec<_>>().join("; "))
    };
    format!(
        "# Built-in queries\n\n<!-- Written by `denylens manual queries`. Edit the comments in queries/ instead. -->\n\n\
         `denylens query NAME` runs one, `--param KEY=VALUE` sets a parameter, and `--show-sql` prints it to start from.\n\n\
         | Query | Answers | Parameters, with their defaults |\n|---|---|---|\n{}",
        named::all().map(row).collect::<String>()
    )
}
