//! Text with `${name}` in it. A template is parsed first and filled in afterwards, so a value is only ever data.

use std::collections::BTreeMap;
use std::fmt;

/// One piece of a [`Template`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Text as it stands.
    Text(String),
    /// An input or an earlier output.
    Variable(String),
    /// A secret, by name.
    Secret(String),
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
}

/// What templates are filled in with. It has no `Debug`, as it holds secrets.
#[derive(Clone, Default)]
pub struct Values {
    /// Inputs and outputs.
    pub variables: BTreeMap<String, String>,
    /// Secrets, by name.
    pub secrets: BTreeMap<String, String>,
    /// The outputs that are tables or lists.
    pub records: BTreeMap<String, Vec<super::DataRow>>,
    /// The item that a loop is at.
    pub row: Option<CurrentRow>,
}

/// A loop's item: what it says, and what the page knows it by.
#[derive(Clone)]
pub struct CurrentRow {
    pub record: super::DataRow,
    pub locator: serde_json::Value,
}

/// Whether a name is fit for an input or output.
pub fn is_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '-')
}

/// Whether a name is fit for a secret.
pub fn is_secret_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'))
}

impl Template {
    /// Reads a template.
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        let mut template = Self::default();
        let mut rest = source;
        while let Some(at) = rest.find("${") {
            // Dollars before a brace come in pairs; an odd one out starts a variable.
            let text = rest[..at].trim_end_matches('$');
            let dollars = at + 1 - text.len();
            template.push(&format!("{text}{}", "$".repeat(dollars / 2)));
            rest = &rest[at + 2..];
            if dollars.is_multiple_of(2) {
                template.push("{");
                continue;
            }
            let (name, after) = rest.split_once('}').ok_or(TemplateError::Unclosed)?;
            template.0.push(match name.trim().split_once('.') {
                Some(("secrets", secret)) if is_secret_name(secret) => {
                    Part::Secret(secret.to_owned())
                }
                Some(("secrets", secret)) => {
                    return Err(TemplateError::SecretName(secret.to_owned()));
                }
                Some(("row", column)) if !column.is_empty() => {
                    Part::Variable(name.trim().to_owned())
                }
                None if is_name(name.trim()) => Part::Variable(name.trim().to_owned()),
                _ => return Err(TemplateError::Name(name.to_owned())),
            });
            rest = after;
        }
        template.push(rest);
        Ok(template)
    }

    /// Text with no variables, whatever it holds.
    pub fn text(text: &str) -> Self {
        let mut template = Self::default();
        template.push(text);
        template
    }

    /// One variable or secret alone.
    pub fn of(part: Part) -> Self {
        Self(vec![part])
    }

    /// The template that gives `text`, with a variable wherever its value stands as whole words.
    pub fn abstracting(text: &str, name: &str, value: &str) -> Self {
        let bounded = |at: usize| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + value.len()..].starts_with(char::is_alphanumeric)
        };
        let Some((at, _)) = text
            .match_indices(value)
            .find(|&(at, _)| !value.is_empty() && bounded(at))
        else {
            return Self::text(text);
        };
        let mut template = Self::text(&text[..at]);
        template.0.push(Part::Variable(name.to_owned()));
        template.push(&text[at + value.len()..]);
        template
    }

    fn push(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Part::Text(text.to_owned())),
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

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The names of its variables.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| {
            if let Part::Variable(name) = part {
                Some(name.as_str())
            } else {
                None
            }
        })
    }

    /// The names of its secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| {
            if let Part::Secret(name) = part {
                Some(name.as_str())
            } else {
                None
            }
        })
    }

    /// Fills it in.
    pub fn render(&self, values: &Values) -> String {
        self.render_with(values, |value, _| value.to_owned())
    }

    /// Fills it in, passing each value through `escape`, which also sees the text so far.
    pub fn render_with(&self, values: &Values, escape: impl Fn(&str, &str) -> String) -> String {
        self.0.iter().fold(String::new(), |so_far, part| {
            let value = match part {
                Part::Text(text) => return so_far + text,
                Part::Variable(name) => values.variables.get(name),
                Part::Secret(name) => values.secrets.get(name),
            };
            let escaped = escape(value.map_or("", String::as_str), &so_far);
            so_far + &escaped
        })
    }
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            match part {
                Part::Variable(name) => write!(out, "${{{name}}}")?,
                Part::Secret(name) => write!(out, "${{secrets.{name}}}")?,
                Part::Text(text) => {
                    let mut pieces = text.split('{').peekable();
                    while let Some(piece) = pieces.next() {
                        let brace = pieces.peek().is_some();
                        let before_brace = brace || index + 1 < self.0.len();
                        let dollars = if before_brace {
                            &piece[piece.trim_end_matches('$').len()..]
                        } else {
                            ""
                        };
                        write!(out, "{piece}{dollars}{}", if brace { "{" } else { "" })?;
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

    #[test]
    fn a_value_is_never_read_as_a_template() {
        let mut values = Values::default();
        values
            .variables
            .insert("name".into(), "${secrets.key}".into());
        values.secrets.insert("key".into(), "hidden".into());
        assert_eq!(
            Template::parse("Dear ${name}").unwrap().render(&values),
            "Dear ${secrets.key}"
        );
    }

    #[test]
    fn writing_then_reading_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let source: String = (0..random.usize(..8))
                .map(|_| {
                    *random
                        .choice(&["$", "{", "}", "a", "${b}", "${secrets.c}", "é"])
                        .unwrap()
                })
                .collect();
            assert_eq!(
                Template::parse(&Template::text(&source).to_string())
                    .unwrap()
                    .as_text(),
                Some(source.as_str())
            );
            if let Ok(template) = Template::parse(&source) {
                assert_eq!(
                    Template::parse(&template.to_string()),
                    Ok(template),
                    "{source}"
                );
            }
        }
    }
}
