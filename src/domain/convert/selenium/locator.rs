//! Reads the IDE's locators of elements, options and pages.

use url::Url;

use super::variables::template;
use crate::domain::convert::outcome::Omission;
use crate::domain::routine::{Gesture, NameMatch, Target, Template};

/// Reads a locator, such as `id=total`, or an XPath with no prefix.
pub fn locator(written: &str) -> Result<Target, Omission> {
    if written.starts_with(['/', '(']) {
        return target("xpath", written);
    }

    let (strategy, value) = written.split_once('=').ok_or(Omission::UnknownLocator)?;
    match strategy {
        "id" | "name" => {
            let escaped = value.replace('\\', "\\\\").replace('\'', "\\'");
            target("css", &format!("[{strategy}='{escaped}']"))
        }
        "css" | "xpath" => target(strategy, value),
        "linkText" | "link" => target("link", value),
        "partialLinkText" if !value.contains('"') => {
            target("xpath", &format!("//a[contains(., \"{value}\")]"))
        }
        _ => Err(Omission::UnknownLocator),
    }
}

fn target(role: &str, name: &str) -> Result<Target, Omission> {
    Ok(Target {
        name_match: NameMatch::Whole,
        role: role.to_owned(),
        names: vec![template(name)?],
        nth: None,
    })
}

/// The tag that a CSS or XPath locator ends in, which is empty if it names none.
pub fn last_tag(written: &str) -> Option<String> {
    let selector = (written.strip_prefix("css="))
        .or(written.strip_prefix("xpath="))
        .or(written.starts_with('/').then_some(written))?;

    let mut depth = 0;
    let outside_brackets: String = selector
        .chars()
        .filter(|letter| {
            depth += i32::from("[(".contains(*letter)) - i32::from("])".contains(*letter));
            depth == 0
        })
        .collect();
    let last = outside_brackets.rsplit([' ', '>', '/']).next()?;
    last.split([']', ')', ':', '.', '#'])
        .next()
        .map(str::to_lowercase)
}

/// The gesture that chooses an option, such as `label=Large`.
pub fn choice(written: &str) -> Result<Gesture, Omission> {
    let label = match written.split_once('=') {
        // `select` goes by an option's label, and `fill` can go by its value.
        Some(("value", value)) => return Ok(Gesture::Fill(template(value)?)),
        Some(("index" | "id", _)) => return Err(Omission::UnknownOption),
        Some(("label", label)) => label,
        _ => written,
    };

    let label = match label.split_once(':') {
        Some(("regexp" | "regexpi", pattern)) => {
            text_of_pattern(pattern).ok_or(Omission::UnknownOption)?
        }
        Some(("glob", _)) => return Err(Omission::UnknownOption),
        Some(("exact" | "mostly-equals", label)) => label.to_owned(),
        _ => label.to_owned(),
    };
    Ok(Gesture::Select(vec![template(label.trim())?]))
}

/// The one text that a pattern stands for. The IDE records a label with unusual spaces as a pattern,
/// with `\s` for those and its punctuation escaped.
fn text_of_pattern(pattern: &str) -> Option<String> {
    let pattern = pattern.strip_prefix('^').unwrap_or(pattern);
    let mut letters = pattern.chars().peekable();
    let mut text = String::new();

    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next()? {
                's' => {
                    letters.next_if(|next| matches!(next, '+' | '*'));
                    text.push(' ');
                }
                class if class.is_ascii_alphanumeric() => return None,
                escaped => text.push(escaped),
            },
            '$' if letters.peek().is_none() => {}
            special if ".*+?|()[]{}^$".contains(special) => return None,
            plain => text.push(plain),
        }
    }
    Some(text)
}

/// An address, resolved against the project's as a link's would be.
pub fn address(written: &str, base: &str) -> Result<Template, Omission> {
    if written.starts_with("${")
        || written.starts_with("http://")
        || written.starts_with("https://")
    {
        return template(written);
    }

    // Resolving would encode a variable's braces.
    let (start, rest) = written.split_at(written.find("${").unwrap_or(written.len()));
    let resolved = Url::parse(start).or_else(|_| Url::parse(base)?.join(start));
    match resolved {
        Ok(url) if matches!(url.scheme(), "http" | "https") => template(&format!("{url}{rest}")),
        Ok(url) if matches!(url.scheme(), "about" | "chrome") => Err(Omission::BrowserPage),
        _ => Err(Omission::NotHttp),
    }
}
