//! Values as expressions. What a flag or an artifact says never becomes SQL text.

use datafusion::common::ScalarValue;
use datafusion::prelude::{Expr, ident, lit};

use crate::model::Time;

/// `column IN (values)`
pub fn one_of<T: ToString>(column: &str, values: impl IntoIterator<Item = T>) -> Expr {
    let values: Vec<_> = values.into_iter().map(|value| lit(value.to_string())).collect();
    if values.is_empty() { lit(false) } else { ident(column).in_list(values, false) }
}

/// The same for a flag's list, which filters nothing while it is empty.
pub fn among<T: ToString>(column: &str, values: &[T]) -> Option<Expr> {
    (!values.is_empty()).then(|| one_of(column, values.iter().map(T::to_string)))
}

/// The filters that are there, joined by `AND`.
pub fn all_of(filters: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    filters.into_iter().flatten().reduce(Expr::and)
}

pub fn moment(time: Time) -> Expr {
    lit(ScalarValue::TimestampMicrosecond(Some(time.timestamp_micros()), Some("UTC".into())))
}

/// `text` matches a glob of `*` and `?`.
pub fn matches_glob(text: Expr, glob: &str) -> Expr {
    text.like(lit(glob
        .replace('\\', "\\\\")
        .replace('%', "\\%")
        .replace('_', "\\_")
        .replace('*', "%")
        .replace('?', "_")))
}

/// [`matches_glob`] for a text that is in no table.
pub fn fits_glob(text: &str, glob: &str) -> bool {
    // To the library, `[` opens a class and `**` stands for folders.
    let mut pattern: Vec<char> = glob.replace('[', "[[]").chars().collect();
    pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    glob::Pattern::new(&String::from_iter(pattern)).is_ok_and(|pattern| pattern.matches(text))
}
