//! Notes, warnings and errors, for whoever runs the command.

use std::io::Write;

use crate::text;

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn tell(line: &str) {
    // One write, so that another process's output cannot land within the line.
    drop(std::io::stderr().write_all(format!("{}\n", text::terminal(line)).as_bytes()));
}
