//! Text with `${name}` in it.
//!
//! A template is parsed first and filled in afterwards, so a value is never read as a template.

use std::fmt;

use super::compute::{Computed, ValueError, compute};
use super::filter::{self, Filter, FilterError};
use super::values::Values;

/// One piece of a [`Template`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Text as it stands.
    Text(String),
    /// An input, an earlier output, or a cell such as `row.Amount`.
    Variable(String),
    /// A variable with the filters that it goes through.
    Filtered(String, Vec<Filter>),
    /// A secret, by name.
    Secret(String),
}

impl Part {
    /// Reads the placeholder whose `${` stands just before `text`, and gives what follows it.
    pub(super) fn split_off(text: &str) -> Result<(Self, &str), TemplateError> {
        let (inside, after) = text.split_once('}').ok_or(TemplateError::Unclosed)?;
        let is_cell = inside.trim_start().starts_with("row.");
        let mut bars = inside.match_indices('|').map(|(at, _)| at);
        let Some(bar) = bars.find(|at| !is_cell || filter::looks_like_filter(&text[at + 1..]))
        else {
            return Ok((parse_placeholder(inside)?, after));
        };

        let Self::Variable(name) = parse_placeholder(&inside[..bar])? else {
            return Err(TemplateError::FilteredSecret);
        };
        let is_variable = |name: &str| matches!(parse_placeholder(name), Ok(Self::Variable(_)));
        let (filters, after) = filter::parse_all(&text[bar + 1..], is_variable)?;
        Ok((Self::Filtered(name, filters), after))
    }

    /// Its variable and its filters, unless it is text or a secret.
    pub(super) fn computation(&self) -> Option<(&str, &[Filter])> {
        match self {
            Self::Variable(name) => Some((name, &[])),
            Self::Filtered(name, filters) => Some((name, filters)),
            Self::Text(_) | Self::Secret(_) => None,
        }
    }
}

/// Text with variables. `$${` stands for a literal `${`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template(Vec<Part>);

/// Why a template can't be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    /// `${` with no `}`.
    #[error("`${{` is never closed; write `$${{` if you mean those two characters")]
    Unclosed,
    /// A variable with a bad name.
    #[error("`${{{0}}}` is not a name; use letters, digits and `_`")]
    Name(String),
    /// A secret with a bad name.
    #[error("a secret's name is made of a-z, 0-9 and _, and `{0}` is not")]
    SecretName(String),
    /// What a filter makes of a secret could not be kept out of reports.
    #[error("a secret takes no filter; store it as it is to be typed")]
    FilteredSecret,
    #[error(transparent)]
    Filter(#[from] FilterError),
}

/// Whether a name is fit for an input or output.
pub fn is_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-');
    !name.is_empty() && name.chars().all(is_allowed)
}

/// Whether a name is fit for a secret.
pub fn is_secret_name(name: &str) -> bool {
    let is_allowed = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_');
    !name.is_empty() && name.chars().all(is_allowed)
}

/// Reads what stands between `${` and `}`.
fn parse_placeholder(written: &str) -> Result<Part, TemplateError> {
    let name = written.trim();
    match name.split_once('.') {
        Some(("secrets", secret)) if is_secret_name(secret) => Ok(Part::Secret(secret.to_owned())),
        Some(("secrets", secret)) => Err(TemplateError::SecretName(secret.to_owned())),
        Some(("row", column)) if !column.is_empty() => Ok(Part::Variable(name.to_owned())),
        Some(("previous", own)) if is_name(own) => Ok(Part::Variable(name.to_owned())),
        None if is_name(name) => Ok(Part::Variable(name.to_owned())),
        _ => Err(TemplateError::Name(written.to_owned())),
    }
}

/// The run of `$` at the end of `text`.
fn trailing_dollars(text: &str) -> &str {
    &text[text.trim_end_matches('$').len()..]
}

/// Where `value` first stands in `text` as whole words.
fn find_whole_words(text: &str, value: &str) -> Option<usize> {
    if value.is_empty() {
        return None;
    }

    let mut starts = text.match_indices(value).map(|(start, _)| start);
    starts.find(|&start| {
        let before = &text[..start];
        let after = &text[start + value.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

impl Template {
    /// Reads a template.
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        let mut template = Self::default();
        let mut rest = source;

        while let Some(last_dollar) = rest.find("${") {
            let before_brace = &rest[..=last_dollar];
            rest = &rest[last_dollar + "${".len()..];

            // Before a brace, each pair of dollars stands for one, and an odd one out starts a
            // placeholder.
            let dollars = trailing_dollars(before_brace).len();
            template.push_text(before_brace.trim_end_matches('$'));
            template.push_text(&"$".repeat(dollars / 2));

            if dollars.is_multiple_of(2) {
                template.push_text("{");
            } else {
                let (part, after) = Part::split_off(rest)?;
                template.0.push(part);
                rest = after;
            }
        }

        template.push_text(rest);
        Ok(template)
    }

    /// Text with no variables, whatever it holds.
    pub fn text(text: &str) -> Self {
        let mut template = Self::default();
        template.push_text(text);
        template
    }

    /// One variable or secret alone.
    pub fn of(part: Part) -> Self {
        Self(vec![part])
    }

    /// `text`, with the variable `name` in the first place where `value` stands as whole words.
    pub fn abstracting(text: &str, name: &str, value: &str) -> Self {
        let Some(start) = find_whole_words(text, value) else {
            return Self::text(text);
        };

        let mut template = Self::text(&text[..start]);
        template.0.push(Part::Variable(name.to_owned()));
        template.push_text(&text[start + value.len()..]);
        template
    }

    /// Adds text. No text part is empty or next to another, so equal templates have equal parts.
    fn push_text(&mut self, text: &str) {
        if let Some(Part::Text(last)) = self.0.last_mut() {
            last.push_str(text);
        } else if !text.is_empty() {
            self.0.push(Part::Text(text.to_owned()));
        }
    }

    /// The text, if there are no variables or secrets.
    pub fn as_text(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Its pieces, in order.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The names of its variables.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let computations = self.0.iter().filter_map(Part::computation);
        computations.flat_map(|(name, filters)| {
            std::iter::once(name).chain(filters.iter().flat_map(Filter::variables))
        })
    }

    pub fn has_filter(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Filtered(..)))
    }

    /// Fills it in, or says why one of its filters gives no value.
    pub fn compute(&self, values: &Values) -> Result<Computed, ValueError> {
        let mut whole = Computed {
            text: String::new(),
            is_plain: true,
        };
        for part in &self.0 {
            match part.computation() {
                Some((name, filters)) => {
                    let value = compute(name, filters, values)?;
                    whole.text += &value.text;
                    whole.is_plain &= value.is_plain;
                }
                None => whole.text += &Self::of(part.clone()).render(values),
            }
        }
        Ok(whole)
    }

    /// The names of its secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether it holds a secret.
    pub fn has_secret(&self) -> bool {
        self.secrets().next().is_some()
    }

    /// Fills it in. A name that has no value gives empty text, and so does a filter that fails: a
    /// run has [computed](Self::compute) a step's templates before it takes the step.
    pub fn render(&self, values: &Values) -> String {
        self.render_with(values, |value, _| value.to_owned())
    }

    /// Fills it in, passing each value through `escape`, which also sees the text so far.
    pub fn render_with(&self, values: &Values, escape: impl Fn(&str, &str) -> String) -> String {
        let mut rendered = String::new();

        for part in &self.0 {
            let value = match part {
                Part::Variable(name) => values.text(name).to_owned(),
                Part::Filtered(name, filters) => compute(name, filters, values)
                    .map(|value| value.text)
                    .unwrap_or_default(),
                Part::Secret(name) => values.secrets.get(name).cloned().unwrap_or_default(),
                Part::Text(text) => {
                    rendered += text;
                    continue;
                }
            };
            let escaped = escape(&value, &rendered);
            rendered += &escaped;
        }
        rendered
    }
}

/// Writes text, doubling the dollars before each `{` so that they start no placeholder.
fn write_escaped(out: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('{') {
        write!(out, "{before}{}{{", trailing_dollars(before))?;
        rest = after;
    }
    out.write_str(rest)
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            match part {
                Part::Variable(name) => write!(out, "${{{name}}}")?,
                Part::Filtered(name, filters) => {
                    let filters: Vec<_> = filters.iter().map(Filter::to_string).collect();
                    write!(out, "${{{name} | {}}}", filters.join(" | "))?;
                }
                Part::Secret(name) => write!(out, "${{secrets.{name}}}")?,
                Part::Text(text) => {
                    write_escaped(out, text)?;

                    // Dollars that run into a placeholder's `${` are doubled too.
                    let placeholder_follows = index + 1 < self.0.len();
                    if placeholder_follows {
                        out.write_str(trailing_dollars(text))?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Short texts made of the characters that mean something in a template.
    fn random_sources() -> Vec<String> {
        let pieces = ["$", "{", "}", "a", "${b}", "${secrets.c}", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut source = || {
            (0..random.usize(..8))
                .map(|_| random.choice(pieces).unwrap())
                .collect()
        };
        (0..5000).map(|_| source()).collect()
    }

    #[test]
    fn a_value_is_never_read_as_a_template() {
        let values = Values {
            variables: [("name".into(), "${secrets.key}".into())].into(),
            secrets: [("key".into(), "hidden".into())].into(),
            ..Values::default()
        };

        let rendered = Template::parse("Dear ${name}").unwrap().render(&values);

        assert_eq!(rendered, "Dear ${secrets.key}");
    }

    #[test]
    fn any_plain_text_survives_being_written() {
        for source in random_sources() {
            let written = Template::text(&source).to_string();
            let read = Template::parse(&written).unwrap();

            assert_eq!(read.as_text(), Some(source.as_str()));
        }
    }

    #[test]
    fn any_template_survives_being_written() {
        for source in random_sources() {
            if let Ok(template) = Template::parse(&source) {
                let written = template.to_string();

                assert_eq!(Template::parse(&written), Ok(template), "{source}");
            }
        }
    }
}
