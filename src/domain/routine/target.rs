//! The target grammar: `[the first] role ["name" [and "cell"]...]`, or `css "selector"`.

use std::fmt;

use super::template::{Template, TemplateError};
use crate::domain::words;

const ROLES: &str = "alert application article banner button canvas cell checkbox columnheader combobox complementary contentinfo control css dialog \
    figure form grid gridcell group heading img link list listbox listitem log main menu menubar menuitem menuitemcheckbox menuitemradio meter \
    navigation option progressbar radio radiogroup region row rowheader search searchbox section separator slider spinbutton status switch tab \
    table tablist tabpanel text textbox timer toolbar tooltip tree treegrid treeitem xpath";
/// What people write for a role.
const ALIASES: [(&str, &str); 7] = [
    ("input", "textbox"),
    ("field", "textbox"),
    ("textarea", "textbox"),
    ("select", "combobox"),
    ("dropdown", "combobox"),
    ("image", "img"),
    ("label", "text"),
];
const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

/// An element, in the words of the page.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// A role, `text` or `css`.
    pub role: String,
    /// None for any name; one name; or the cells of a row.
    pub names: Vec<Template>,
    /// A position among the matches, from 1. -1 is the last.
    pub nth: Option<i32>,
}

/// Why a target can't be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// The first word is no role.
    #[error("`{word}` is not a role; {}", advice(word, whole))]
    Role {
        /// That word.
        word: String,
        /// The whole target.
        whole: String,
    },
    /// A quotation mark is missing.
    #[error(
        "the name's closing quote is missing. YAML cuts a line at ` #`, so put such a target in single quotes: 'link \"Order #12\"'"
    )]
    Unclosed,
    /// Something follows the role or name.
    #[error(
        "unexpected `{0}`; a target is a role and a name in double quotes, such as button \"Sign in\""
    )]
    Trailing(String),
    /// `css` or `text` alone.
    #[error("`{0}` needs something in double quotes after it")]
    Nameless(String),
    /// A secret in a name.
    #[error("a target can't hold a secret, because targets appear in messages")]
    Secret,
    /// A bad variable.
    #[error(transparent)]
    Template(#[from] TemplateError),
}

fn advice(word: &str, whole: &str) -> String {
    let alias = ALIASES
        .iter()
        .find(|(alias, _)| word.eq_ignore_ascii_case(alias))
        .map(|(_, role)| *role);
    match alias.or_else(|| words::closest(word, ROLES.split(' '))) {
        Some(role) => format!("did you mean `{role}`?"),
        None if whole.starts_with(['#', '.', '[']) => {
            format!("for a selector, write css {whole:?}")
        }
        None => format!(
            "write a role and a name, such as button {0:?} or text {0:?}",
            whole.trim_matches('"')
        ),
    }
}

fn position(word: &str) -> Option<i32> {
    let word = word.to_lowercase();
    let spelled = (1..)
        .zip(ORDINALS)
        .find(|(_, name)| *name == word)
        .map(|(nth, _)| nth);
    let numbered = || {
        ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending)?.parse().ok())
            .filter(|&nth| nth > 0)
    };
    if word == "last" {
        Some(-1)
    } else {
        spelled.or_else(numbered)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(
        text.find(|letter: char| letter.is_whitespace() || letter == '"' || letter == '“')
            .unwrap_or(text.len()),
    );
    (word, rest.trim_start())
}

/// Reads a quoted name from the start of `text`. A word processor's curly quotes work too.
fn quoted(text: &str) -> Result<(String, &str), TargetError> {
    let mut letters = text.char_indices();
    let close = match letters.next() {
        Some((_, '"')) => '"',
        Some((_, '“')) => '”',
        Some((_, '\'')) => '\'',
        _ => return Err(TargetError::Trailing(text.to_owned())),
    };
    let mut name = String::new();
    while let Some((at, letter)) = letters.next() {
        if letter == close {
            return Ok((name, text[at + close.len_utf8()..].trim_start()));
        }
        let escapes = letter == '\\' && text[at + 1..].starts_with(['\\', close]);
        name.extend(if escapes {
            letters.next().map(|(_, escaped)| escaped)
        } else {
            Some(letter)
        });
    }
    Err(TargetError::Unclosed)
}

impl Target {
    /// A role with a name taken from a page; with an empty name, any element of that role.
    pub fn named(role: &str, name: &str) -> Self {
        Self {
            role: role.to_owned(),
            names: (!name.is_empty())
                .then(|| Template::text(name))
                .into_iter()
                .collect(),
            nth: None,
        }
    }

    /// Reads a target.
    pub fn parse(source: &str) -> Result<Self, TargetError> {
        let whole = source.trim();
        let (mut word, mut rest) = first_word(whole);
        if word.eq_ignore_ascii_case("the") {
            (word, rest) = first_word(rest);
        }
        let nth = position(word);
        if nth.is_some() {
            (word, rest) = first_word(rest);
        }
        let role = word.to_lowercase();
        if !ROLES.split(' ').any(|known| known == role) {
            return Err(TargetError::Role {
                word: if word.is_empty() { whole } else { word }.to_owned(),
                whole: whole.to_owned(),
            });
        }
        let mut names = Vec::new();
        while !rest.is_empty() {
            if !names.is_empty() {
                rest = rest
                    .strip_prefix("and")
                    .filter(|_| role == "row")
                    .ok_or_else(|| TargetError::Trailing(rest.to_owned()))?
                    .trim_start();
            }
            let (name, after) = quoted(rest)?;
            names.push(Template::parse(&name)?);
            rest = after;
        }
        if names.iter().any(|name| name.secrets().next().is_some()) {
            return Err(TargetError::Secret);
        }
        if names.is_empty()
            && ["css", "xpath", "control", "text", "section"].contains(&role.as_str())
        {
            return Err(TargetError::Nameless(role));
        }
        Ok(Self { role, names, nth })
    }

    /// Whether it goes by the markup, and not by the page's words.
    pub fn is_selector(&self) -> bool {
        self.role == "css" || self.role == "xpath"
    }

    /// The variables in its names.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.names.iter().flat_map(Template::variables)
    }

    /// The same target with its variables filled in, for messages.
    pub fn rendered(&self, values: &super::Values) -> Self {
        Self {
            names: self
                .names
                .iter()
                .map(|name| Template::text(&name.render(values)))
                .collect(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.nth {
            None => {}
            Some(-1) => write!(out, "the last ")?,
            Some(nth) => match ((1..).zip(ORDINALS).find(|(at, _)| *at == nth), nth % 10) {
                (Some((_, word)), _) => write!(out, "the {word} ")?,
                (_, last @ 1..=3) if nth % 100 / 10 != 1 => {
                    write!(out, "the {nth}{} ", ["st", "nd", "rd"][last as usize - 1])?
                }
                _ => write!(out, "the {nth}th ")?,
            },
        }
        write!(out, "{}", self.role)?;
        for (index, name) in self.names.iter().enumerate() {
            let escaped = name.to_string().replace('\\', "\\\\").replace('"', "\\\"");
            write!(
                out,
                "{} \"{escaped}\"",
                if index == 0 { "" } else { " and" }
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_may_write_a_target_in_several_ways() {
        for written in [
            r#"button "Save""#,
            r#" Button  "Save" "#,
            "button “Save”",
            "button 'Save'",
        ] {
            assert_eq!(Target::parse(written), Ok(Target::named("button", "Save")));
        }
        assert_eq!(
            Target::parse("The 22nd row").unwrap().to_string(),
            "the 22nd row"
        );
    }

    #[test]
    fn mistakes_come_with_their_fix() {
        let said = |written| Target::parse(written).unwrap_err().to_string();
        assert!(said(r#"buton "Save""#).contains("`button`"));
        assert!(said(r#"input "Name""#).contains("`textbox`"));
        assert!(said("Sign in").contains(r#"button "Sign in""#));
        assert!(said(r#"link "Order"#).contains("single quotes"));
    }

    #[test]
    fn any_text_is_refused_or_survives_being_written() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = [
            "row", "link", " ", "\"", "\\", " and ", "the ", "3rd ", "${a}", "$", "{", "é", "“",
            "”", "'",
        ];
        for _ in 0..20_000 {
            let source: String = (0..random.usize(..9))
                .map(|_| *random.choice(&pieces).unwrap())
                .collect();
            let from_page = Target::named("link", &source);
            for target in Target::parse(&source).into_iter().chain([from_page]) {
                assert_eq!(Target::parse(&target.to_string()), Ok(target), "{source}");
            }
        }
    }
}
