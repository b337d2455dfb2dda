//! Keeps text as text in the page, both as a file and in Spyglass's HTML lens.
//!
//! The lens puts the page into an attribute, `srcdoc`, where the content security policy has no effect. Some of its
//! versions do so without escaping `&`, so the browser decodes `&lt;img` twice and finds a tag. Others escape it. The
//! forms written here read the same whether they are decoded once or twice.

use std::fmt::{Result, Write};

use crate::text;

/// Keeps a decoded `<` or `&` from joining the character after it.
const EMPTY_COMMENT: &str = "<!---->";

/// The escaper that `askama.toml` names for the page's templates. It is for text between tags, not for attributes.
#[derive(Clone, Copy)]
pub struct PageText;

impl askama::filters::Escaper for PageText {
    fn write_escaped_str<W: Write>(&self, mut out: W, value: &str) -> Result {
        let value = text::terminal(value);
        for (position, character) in value.char_indices() {
            let rest = &value[position + character.len_utf8()..];
            match character {
                '<' => write_reference(&mut out, "&lt", rest)?,
                '&' => write_reference(&mut out, "&amp", rest)?,
                '>' => out.write_str("&gt;")?,
                _ => out.write_char(character)?,
            }
        }
        Ok(())
    }
}

fn write_reference(out: &mut impl Write, reference: &str, rest: &str) -> Result {
    let after_word = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    if rest.starts_with(' ') {
        write!(out, "{reference};")
    } else if after_word.len() < rest.len() && !after_word.is_empty() && !after_word.starts_with(';') {
        // Before a letter or a digit, HTML decodes a reference that lacks its semicolon in text, but not in an attribute.
        // A semicolon after the word could make another reference of it, as in `&ltimes;`.
        out.write_str(reference)
    } else {
        write!(out, "{reference};{EMPTY_COMMENT}")
    }
}

#[cfg(test)]
mod tests {
    use askama::filters::Escaper;

    use super::PageText;

    #[test]
    fn no_form_becomes_markup_when_an_attribute_decodes_it() {
        for (text, escaped) in [
            ("<img src=x>", "&ltimg src=x&gt;"),
            ("</pre><!--", "&lt;<!---->/pre&gt;&lt;<!---->!--"),
            ("&lt;b &#60;", "&amp;<!---->lt;b &amp;<!---->#60;"),
            ("<imes;", "&lt;<!---->imes;"),
            ("a < b && c<", "a &lt; b &amp;<!---->&amp; c&lt;<!---->"),
            ("\u{202e}\x07", "\\u{202e}\\u{7}"),
        ] {
            let mut written = String::new();
            PageText.write_escaped_str(&mut written, text).unwrap();
            assert_eq!(written, escaped);
        }
    }
}
