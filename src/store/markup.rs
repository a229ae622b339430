//! How values are escaped in HTML and XML templates. `askama.toml` applies it to all of them.

use std::fmt::{self, Write};

/// Escapes markup, and puts a space in place of each character that XML can't hold.
#[derive(Clone, Copy)]
pub struct MarkupEscaper;

impl askama::filters::Escaper for MarkupEscaper {
    fn write_escaped_str<W: Write>(&self, mut out: W, text: &str) -> fmt::Result {
        for letter in text.chars() {
            match letter {
                '&' => out.write_str("&amp;")?,
                '<' => out.write_str("&lt;")?,
                '>' => out.write_str("&gt;")?,
                '"' => out.write_str("&quot;")?,
                '\'' => out.write_str("&#39;")?,
                other if is_printable(other) => out.write_char(other)?,
                _ => out.write_char(' ')?,
            }
        }
        Ok(())
    }
}

fn is_printable(letter: char) -> bool {
    let is_noncharacter = matches!(letter, '\u{fffe}' | '\u{ffff}');
    letter == '\n' || !(letter.is_control() || is_noncharacter)
}
