//! Headings and labelled paragraphs for a terminal. Everything that passes here is made safe for one.

use anstyle::{AnsiColor, Style};

use super::output::Output;
use super::table::terminal_width;
use crate::text;

const LABEL_WIDTH: usize = 10;
const INDENT: &str = "  ";
const DEFAULT_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub enum Tone {
    Bad,
    Unsure,
    Good,
    Plain,
}

impl Tone {
    fn style(self) -> Style {
        let colour = match self {
            Self::Bad => Some(AnsiColor::Red),
            Self::Unsure => Some(AnsiColor::Yellow),
            Self::Good => Some(AnsiColor::Green),
            Self::Plain => None,
        };
        Style::new().bold().fg_color(colour.map(Into::into))
    }
}

pub struct Paragraphs {
    text: String,
    width: usize,
    colour: bool,
}

impl Paragraphs {
    pub fn new(output: &Output) -> Self {
        Self {
            text: String::new(),
            width: terminal_width().unwrap_or(DEFAULT_WIDTH).min(120),
            colour: output.takes_colour(),
        }
    }

    /// Starts a block with a word that stands out, and the rest of its heading.
    pub fn heading(&mut self, tone: Tone, word: &str, rest: &str) {
        let (gap, start) = (if self.text.is_empty() { "" } else { "\n" }, self.text.len());
        self.text += gap;
        self.wrap("", INDENT, &format!("{word} {rest}"));
        if self.colour {
            let (word, style) = (text::terminal(word), tone.style());
            let block = self.text.split_off(start).replacen(&*word, &format!("{style}{word}{style:#}"), 1);
            self.text += &block;
        }
    }

    /// Sets what follows apart from what is above.
    pub fn gap(&mut self) {
        self.text += if self.text.is_empty() { "" } else { "\n" };
    }

    /// A compiler's kind of line, `PLACE WORD: REST`. It is never wrapped, so that editors and `grep` find it whole.
    pub fn status(&mut self, place: &str, tone: Tone, word: &str, rest: &str) {
        let [place, word, rest] = [place, word, rest].map(|part| text::terminal(part).replace('\n', " "));
        let style = if self.colour { tone.style() } else { Style::new() };
        self.text += &format!("{place} {style}{word}{style:#}: {rest}\n");
    }

    /// An indented line that names a place in a file.
    pub fn unwrapped(&mut self, line: &str) {
        self.text += &format!("{INDENT}{}\n", text::terminal(line).replace('\n', " "));
    }

    pub fn line(&mut self, sentence: &str) {
        self.wrap(INDENT, INDENT, sentence);
    }

    /// A labelled value. Its indented lines are commands, which are never wrapped, so that they can be pasted.
    pub fn field(&mut self, label: &str, value: &str) {
        let (mut first, hanging) = (format!("{INDENT}{label:LABEL_WIDTH$}"), format!("{INDENT}{:LABEL_WIDTH$}", ""));
        for line in value.lines() {
            if line.starts_with(INDENT) {
                self.text += &format!("{first}{}\n", text::terminal(line));
            } else {
                self.wrap(&first, &hanging, line);
            }
            first.clone_from(&hanging);
        }
    }

    /// Breaks at spaces only, so that a long name or URL stays whole.
    fn wrap(&mut self, first: &str, hanging: &str, sentence: &str) {
        let options = textwrap::Options::new(self.width).initial_indent(first).subsequent_indent(hanging);
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let spaced = text::terminal(sentence).split_whitespace().collect::<Vec<_>>().join(" ");
        self.text += &(textwrap::fill(&spaced, options) + "\n");
    }

    pub fn print(self, mut output: Output) -> anyhow::Result<()> {
        output.text(&self.text)?;
        output.finish()
    }
}
