//! The target grammar: `[the first] role [[containing | like] "name" [and "cell"]...]`, or `css "selector"`.

use std::fmt;

use super::filter::FilterError;
use super::quoted::{self, OPENING_QUOTES, quote};
use super::{Template, TemplateError, Values, is_name};
use crate::domain::words;

/// The words that a target can start with: ARIA roles, and a few of retread's own.
const ROLES: &str = "alert application article banner button canvas cell checkbox column \
    columnheader combobox complementary contentinfo control css dialog figure form grid gridcell \
    group heading img link list listbox listitem log main menu menubar menuitem menuitemcheckbox \
    menuitemradio meter navigation option progressbar radio radiogroup region row rowheader search \
    searchbox section separator slider spinbutton status switch tab table tablist tabpanel text \
    textbox timer toolbar tooltip tree treegrid treeitem value xpath";

/// The roles that say nothing without a name.
const NEED_A_NAME: [&str; 7] = [
    "css", "xpath", "control", "text", "section", "column", "value",
];

/// What people write by mistake, each with the role to suggest.
const MISTAKEN_ROLES: [(&str, &str); 7] = [
    ("input", "textbox"),
    ("field", "textbox"),
    ("textarea", "textbox"),
    ("select", "combobox"),
    ("dropdown", "combobox"),
    ("image", "img"),
    ("label", "text"),
];

/// The positions that are written as words. Others are written as `6th`.
const POSITIONS: [(&str, i32); 6] = [
    ("first", 1),
    ("second", 2),
    ("third", 3),
    ("fourth", 4),
    ("fifth", 5),
    ("last", -1),
];

/// How a target's name is held against an element's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NameMatch {
    #[default]
    Whole,
    /// The element's has it somewhere.
    Containing,
    /// `*` stands for any text, and `?` for one character.
    Like,
}

const NAME_MATCHES: [(&str, NameMatch); 2] = [
    ("containing", NameMatch::Containing),
    ("like", NameMatch::Like),
];

/// An element, in the words of the page.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// A role, `text` or `css`.
    pub role: String,
    /// None for any name; one name; or the cells of a row.
    pub names: Vec<Template>,
    /// A position among the matches, from 1. -1 is the last.
    pub nth: Option<i32>,
    pub name_match: NameMatch,
}

/// Why a target can't be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// The first word is no role.
    #[error("`{word}` is not a role; {}", role_advice(word, whole))]
    Role {
        /// That word.
        word: String,
        /// The whole target.
        whole: String,
    },
    /// A quotation mark is missing.
    #[error(
        "the name's closing quote is missing. YAML cuts a line at ` #`, so put such a target in \
         single quotes: 'link \"Order #12\"'"
    )]
    Unclosed,
    /// Something follows the role or name.
    #[error(
        "unexpected `{0}`; a target is a role and a name in double quotes, such as \
         button \"Sign in\", option containing \"Acme\" or link like \"INV-*\""
    )]
    Trailing(String),
    /// `css` or `text` alone.
    #[error("`{0}` needs something in double quotes after it")]
    Nameless(String),
    /// `css like "…"`.
    #[error("a selector takes neither `containing` nor `like`")]
    PatternOfSelector,
    /// A secret in a name.
    #[error("a target can't hold a secret, because targets appear in messages")]
    Secret,
    /// A bad variable.
    #[error(transparent)]
    Template(#[from] TemplateError),
}

impl Target {
    /// A role with a name taken from a page; with an empty name, any element of that role.
    pub fn named(role: &str, name: &str) -> Self {
        let names = if name.is_empty() {
            Vec::new()
        } else {
            vec![Template::text(name)]
        };

        Self {
            role: role.to_owned(),
            names,
            ..Self::default()
        }
    }

    /// Reads a target.
    pub fn parse(source: &str) -> Result<Self, TargetError> {
        let whole = source.trim();
        let (nth, rest) = split_position(whole);
        let (word, rest) = split_word(rest);

        let role = word.to_lowercase();
        if !ROLES.split(' ').any(|known| known == role) {
            let word = if word.is_empty() { whole } else { word };
            return Err(TargetError::Role {
                word: word.to_owned(),
                whole: whole.to_owned(),
            });
        }

        let (name_match, rest) = split_name_match(rest)?;
        let names = parse_names(&role, rest)?;
        if names.iter().any(Template::has_secret) {
            return Err(TargetError::Secret);
        }
        if names.is_empty() && NEED_A_NAME.contains(&role.as_str()) {
            return Err(TargetError::Nameless(role));
        }

        let target = Self {
            role,
            names,
            nth,
            name_match,
        };
        if target.is_selector() && target.is_pattern() {
            return Err(TargetError::PatternOfSelector);
        }
        Ok(target)
    }

    /// Whether its name is only a part or a pattern of the element's.
    pub fn is_pattern(&self) -> bool {
        self.name_match != NameMatch::Whole
    }

    /// Whether it states a rule, which nothing else could stand for: a pattern, or a place that a
    /// heading or a caption gives.
    pub fn is_rule(&self) -> bool {
        self.is_pattern() || matches!(self.role.as_str(), "column" | "value")
    }

    /// Whether it goes by the markup, and not by the page's words.
    pub fn is_selector(&self) -> bool {
        self.role == "css" || self.role == "xpath"
    }

    /// The id, if it is a selector for nothing else.
    pub fn id(&self) -> Option<&str> {
        let selector = self.names.first().filter(|_| self.role == "css")?;
        selector
            .as_text()?
            .strip_prefix('#')
            .filter(|id| is_name(id))
    }

    /// Whether it names its element by what that says, in a name or in an XPath.
    pub fn goes_by_words(&self) -> bool {
        self.names.iter().any(|name| match self.role.as_str() {
            "css" => false,
            "xpath" => ["(.,", "[.=", "text()", "normalize-space"]
                .iter()
                .any(|test| name.to_string().contains(test)),
            _ => true,
        })
    }

    /// The variables in its names.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.names.iter().flat_map(Template::variables)
    }

    /// The same target with its variables filled in, for messages.
    pub fn rendered(&self, values: &Values) -> Self {
        let filled_in = |name: &Template| Template::text(&name.render(values));
        Self {
            names: self.names.iter().map(filled_in).collect(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(nth) = self.nth {
            write!(out, "the {} ", ordinal(nth))?;
        }
        out.write_str(&self.role)?;
        if let Some((word, _)) = NAME_MATCHES
            .iter()
            .find(|(_, name_match)| *name_match == self.name_match)
        {
            write!(out, " {word}")?;
        }

        for (index, name) in self.names.iter().enumerate() {
            let separator = if index == 0 { " " } else { " and " };
            write!(out, "{separator}{}", quote(&name.to_string()))?;
        }
        Ok(())
    }
}

/// How to fix the target `whole`, in which `word` stands in place of a role.
fn role_advice(word: &str, whole: &str) -> String {
    let meant = MISTAKEN_ROLES
        .iter()
        .find(|(mistake, _)| word.eq_ignore_ascii_case(mistake))
        .map(|(_, role)| *role)
        .or_else(|| words::closest(word, ROLES.split(' ')));

    if let Some(role) = meant {
        format!("did you mean `{role}`?")
    } else if whole.starts_with(['#', '.', '[']) {
        format!("for a selector, write css {whole:?}")
    } else {
        let name = whole.trim_matches('"');
        format!("write a role and a name, such as button {name:?} or text {name:?}")
    }
}

/// A position as it is written: `first`, `22nd` or `last`.
fn ordinal(nth: i32) -> String {
    if let Some((word, _)) = POSITIONS.iter().find(|(_, position)| *position == nth) {
        return (*word).to_owned();
    }

    let is_teen = (10..20).contains(&(nth % 100));
    let ending = match nth % 10 {
        1 if !is_teen => "st",
        2 if !is_teen => "nd",
        3 if !is_teen => "rd",
        _ => "th",
    };
    format!("{nth}{ending}")
}

fn parse_ordinal(word: &str) -> Option<i32> {
    let word = word.to_lowercase();
    if let Some((_, nth)) = POSITIONS.iter().find(|(spelled, _)| *spelled == word) {
        return Some(*nth);
    }

    let endings = ["st", "nd", "rd", "th"];
    let digits = endings
        .iter()
        .find_map(|ending| word.strip_suffix(ending))?;
    digits.parse().ok().filter(|nth| *nth > 0)
}

/// Splits off a leading `the second`. Either word may be absent.
fn split_position(text: &str) -> (Option<i32>, &str) {
    let (first, after_first) = split_word(text);
    let text = if first.eq_ignore_ascii_case("the") {
        after_first
    } else {
        text
    };

    let (word, after_word) = split_word(text);
    match parse_ordinal(word) {
        Some(nth) => (Some(nth), after_word),
        None => (None, text),
    }
}

/// Splits off the first word, which ends at a space or at the quote that opens a name.
fn split_word(text: &str) -> (&str, &str) {
    let ends_word = |letter: char| letter.is_whitespace() || letter == '"' || letter == '“';
    let (word, rest) = text.split_at(text.find(ends_word).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Splits off a leading `containing` or `like`.
fn split_name_match(text: &str) -> Result<(NameMatch, &str), TargetError> {
    let (word, rest) = split_word(text);
    match NAME_MATCHES
        .iter()
        .find(|(known, _)| word.eq_ignore_ascii_case(known))
    {
        Some(_) if rest.is_empty() => Err(TargetError::Nameless(word.to_owned())),
        Some((_, name_match)) => Ok((*name_match, rest)),
        None => Ok((NameMatch::Whole, text)),
    }
}

/// Reads the names after a role. Only a row can have several, which are joined by `and`.
fn parse_names(role: &str, text: &str) -> Result<Vec<Template>, TargetError> {
    let mut names = Vec::new();
    let mut rest = text;

    while !rest.is_empty() {
        if !names.is_empty() {
            match rest.strip_prefix("and") {
                Some(after_and) if role == "row" => rest = after_and.trim_start(),
                _ => return Err(TargetError::Trailing(rest.to_owned())),
            }
        }

        let (name, after_name) = split_quoted(rest)?;
        names.push(Template::parse(&name)?);
        rest = after_name;
    }
    Ok(names)
}

/// Splits off a quoted name. A filter inside it may have quotes of its own.
fn split_quoted(text: &str) -> Result<(String, &str), TargetError> {
    if !text.starts_with(OPENING_QUOTES) {
        return Err(TargetError::Trailing(text.to_owned()));
    }

    let is_outside_filter = |so_far: &str| {
        !matches!(
            Template::parse(so_far),
            Err(TemplateError::Unclosed | TemplateError::Filter(FilterError::Unclosed))
        )
    };
    quoted::split_quoted(text, is_outside_filter)
        .or_else(|| quoted::split_quoted(text, |_| true))
        .ok_or(TargetError::Unclosed)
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
    }

    #[test]
    fn a_position_may_be_written_in_digits() {
        let target = Target::parse("The 22nd row").unwrap();

        assert_eq!(target.to_string(), "the 22nd row");
    }

    #[test]
    fn mistakes_come_with_their_fix() {
        let message = |written| Target::parse(written).unwrap_err().to_string();

        assert!(message(r#"buton "Save""#).contains("`button`"));
        assert!(message(r#"input "Name""#).contains("`textbox`"));
        assert!(message("Sign in").contains(r#"button "Sign in""#));
        assert!(message(r#"link "Order"#).contains("single quotes"));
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
                .map(|_| random.choice(pieces).unwrap())
                .collect();
            let from_page = Target::named("link", &source);

            for target in Target::parse(&source).into_iter().chain([from_page]) {
                assert_eq!(Target::parse(&target.to_string()), Ok(target), "{source}");
            }
        }
    }
}
