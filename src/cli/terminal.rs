//! Notes, warnings and errors, for whoever runs the command.

use std::io::Write;

use crate::text;

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn tell(line: &str) {
    drop(writeln!(std::io::stderr(), "{}", text::terminal(line)));
}
