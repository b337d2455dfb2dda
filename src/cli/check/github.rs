//! `--format github`: the workflow commands that GitHub Actions turns into annotations.

use super::annotation::Annotation;
use crate::text;

pub fn render(annotations: &[Annotation]) -> String {
    let command = |Annotation { topic, file, line, message }: &Annotation| {
        let (file, title) = (property(file), property(topic.title()));
        format!("::{} file={file},line={line},title={title}::{}\n", topic.severity(), data(message))
    };
    annotations.iter().map(command).collect()
}

/// Keeps the text on its line, so that a manifest cannot start a command of its own.
fn data(text: &str) -> String {
    text::terminal(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
