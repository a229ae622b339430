//! Web addresses: what stays the same in them from run to run, and which record they name.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use url::Url;

/// A value this long is taken for a token that differs on each visit, unless it has a UUID's form.
const SHORTEST_TOKEN: usize = 20;
const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];
/// Query parameters that say how a page is shown or reached, and not which record it shows.
const PRESENTATION_PARAMETERS: &str =
    "lang locale hl sort order dir tab view mode theme ref source from v t ts _ sid state nonce";

/// An address's origin, or nothing if it is no address.
pub fn origin_of(address: &str) -> String {
    Url::parse(address)
        .map(|url| url.origin().ascii_serialization())
        .unwrap_or_default()
}

/// An address up to its query, which may hold a token or a typed value.
pub fn without_query(address: &str) -> &str {
    address.split('?').next().unwrap_or_default()
}

/// Whether an address can be stored to be opened again: it has no login, and each of its parts is too
/// short for a token.
pub fn is_fit_to_keep(address: &str) -> bool {
    const SHORTEST_TOKEN: usize = 16;
    let Ok(url) = url::Url::parse(address) else {
        return false;
    };
    let mut parts = url[url::Position::BeforePath..].split(['/', '?', '&', '=', '#', ';']);
    let may_be_token = |part: &str| part.len() >= SHORTEST_TOKEN && part.contains(char::is_numeric);
    url.scheme().starts_with("http") && url.password().is_none() && !parts.any(may_be_token)
}

/// An address's path and fragment, with `*` for each part that holds a digit or looks like a token.
pub fn address_pattern(address: &str) -> String {
    let Ok(url) = Url::parse(address) else {
        return String::new();
    };
    if url.cannot_be_a_base() {
        return format!("{}:", url.scheme());
    }
    let general = |path: &str| {
        let varies = |part: &str| {
            part.len() > 32
                || part.contains(|letter: char| letter.is_ascii_digit() || "%=;@".contains(letter))
        };
        path.split('/')
            .map(|part| if varies(part) { "*" } else { part })
            .collect::<Vec<_>>()
            .join("/")
    };
    match url.fragment().filter(|fragment| !fragment.is_empty()) {
        Some(fragment) => format!("{}#{}", general(url.path()), general(fragment)),
        None => general(url.path()),
    }
}

/// The parts of an address's path and of a route in its fragment, decoded and in lower case.
pub fn segments(address: &str) -> Vec<String> {
    let Some(url) = parse_relative(address) else {
        return Vec::new();
    };
    let route = url.fragment().filter(|fragment| fragment.contains('/'));
    let paths = [url.path(), without_query(route.unwrap_or_default())];

    let parts = paths.into_iter().flat_map(|path| path.split('/'));
    parts
        .filter(|part| !part.is_empty())
        .map(|part| percent_decode_str(part).decode_utf8_lossy().to_lowercase())
        .collect()
}

/// A link's address on a made-up origin, for functions that read only its path and query.
pub fn made_absolute(href: &str) -> String {
    parse_relative(href).map(String::from).unwrap_or_default()
}

fn parse_relative(address: &str) -> Option<Url> {
    Url::parse("http://relative.invalid/")
        .ok()?
        .join(address)
        .ok()
}

/// Whether `reached` is the same kind of page as `meant`, for another record: it has another id in
/// the same place, or another value for the same query parameter. Either may be relative.
pub fn names_other_record(meant: &str, reached: &str) -> bool {
    let meant_parts = segments(meant);
    let reached_parts = segments(reached);
    // An action's address, such as `/items/7/skip`, rightly leads on to another record.
    let is_same_kind = meant_parts
        .iter()
        .all(|part| is_id(part) || reached_parts.contains(part));
    if meant.is_empty() || reached.is_empty() || !is_same_kind {
        return false;
    }

    let reached_ids = ids(&reached_parts);
    let has_other_id = ids(&meant_parts).into_iter().any(|(kind, id)| {
        let mut of_kind = reached_ids
            .iter()
            .filter(|(other, _)| *other == kind)
            .peekable();
        of_kind.peek().is_some() && of_kind.all(|(_, other)| !is_same_id(id, other))
    });
    has_other_id || (meant_parts == reached_parts && has_other_value(meant, reached))
}

/// Whether `link` leads to another page about the record that `page` shows, and about no other:
/// `/books/7/delete` on `/books/7/edit`.
pub fn acts_on_record_of(page: &str, link: &str) -> bool {
    let (page_parts, link_parts) = (segments(page), segments(link));
    let (page_ids, link_ids) = (ids(&page_parts), ids(&link_parts));
    let (page_values, link_values) = (parameters(page), parameters(link));

    let names_record = !link_ids.is_empty() || !link_values.is_empty();
    names_record
        && page_parts != link_parts
        && link_ids.iter().all(|id| page_ids.contains(id))
        && link_values.iter().all(|value| page_values.contains(value))
}

/// Whether two addresses ask for the same page, in whichever language. Either may be relative.
pub fn is_same_link(one: &str, other: &str) -> bool {
    let path = |address: &str| {
        let mut parts = segments(address);
        if parts.first().is_some_and(|first| is_language(first)) {
            parts.remove(0);
        }
        parts
    };
    let query = |address: &str| {
        let url = parse_relative(address)?;
        let pairs = url.query_pairs().into_owned();
        let lasting = pairs.filter(|(name, value)| !name.starts_with("lang") && !is_token(value));
        Some(lasting.collect::<BTreeSet<_>>())
    };
    !one.is_empty() && !other.is_empty() && path(one) == path(other) && query(one) == query(other)
}

/// Whether two paths are the same but for the ids in them.
pub fn differ_only_in_ids(one: &str, other: &str) -> bool {
    let without_ids = |address| {
        let parts = segments(address).into_iter();
        parts
            .map(|part| (!is_id(&part)).then_some(part))
            .collect::<Vec<_>>()
    };
    without_ids(one) == without_ids(other) && parameters(one) == parameters(other)
}

/// Whether a part of a path looks like `de` or `pt-br`.
pub fn is_language(part: &str) -> bool {
    let is_code = |half: &str| half.len() == 2 && half.bytes().all(|b| b.is_ascii_alphabetic());
    part.split(['-', '_']).all(is_code)
}

/// Whether an address has every value that a link's query asks for.
pub fn has_parameters_of(address: &str, link: &str) -> bool {
    let present = parameters(address);
    let is_present = |(_, value): &(String, String)| present.iter().any(|(_, own)| own == value);
    parameters(link).iter().all(is_present)
}

/// Each id with the part before it, which says what kind of record it names.
fn ids(parts: &[String]) -> Vec<(&str, &str)> {
    let before = std::iter::once("").chain(parts.iter().map(String::as_str));
    let pairs = before.zip(parts.iter().map(String::as_str));
    pairs.filter(|(_, part)| is_id(part)).collect()
}

fn is_id(part: &str) -> bool {
    let is_version = part
        .strip_prefix('v')
        .is_some_and(|rest| rest.parse::<f32>().is_ok());
    part.contains(|letter: char| letter.is_ascii_digit()) && !is_version && !is_token(part)
}

fn is_token(value: &str) -> bool {
    let is_uuid = value.split('-').map(str::len).eq(UUID_GROUPS);
    let has_words = value.contains(' ') || value.matches(['-', '_']).count() > 2;
    value.len() >= SHORTEST_TOKEN && !is_uuid && !has_words
}

/// A site may add a record's name to its number, as in `1041-acme`, or put that name right.
fn is_same_id(one: &str, other: &str) -> bool {
    let number = |id: &str| {
        let (first, rest) = id.split_once(['-', '.', ';']).unwrap_or((id, ""));
        let is_named = rest.is_empty() || rest.starts_with(char::is_alphabetic);
        first.parse::<u64>().ok().filter(|_| is_named)
    };
    one == other || (number(one).is_some() && number(one) == number(other))
}

/// Whether `reached` has all of the other's query parameters, and another value for one of them.
fn has_other_value(meant: &str, reached: &str) -> bool {
    let reached = parameters(reached);
    let mut differs = false;

    for (name, value) in parameters(meant) {
        let mut values = reached
            .iter()
            .filter(|(other, _)| *other == name)
            .peekable();
        if values.peek().is_none() {
            return false;
        }
        differs |= values.all(|(_, other)| *other != value && !resolves_alias(&value, other));
    }
    differs
}

/// Whether a word such as `latest` or `today` has become the number or date that it stands for.
pub fn resolves_alias(meant: &str, reached: &str) -> bool {
    !meant.contains(char::is_numeric) && !reached.contains(char::is_alphabetic)
}

/// The query's parameters that may name a record.
fn parameters(address: &str) -> Vec<(String, String)> {
    let Some(url) = parse_relative(address) else {
        return Vec::new();
    };
    let may_name_record = |(name, value): &(String, String)| {
        let is_presentation = name.starts_with("utm_")
            || PRESENTATION_PARAMETERS
                .split(' ')
                .any(|listed| listed == name);
        !value.is_empty() && !is_token(value) && !is_presentation
    };

    let pairs = url.query_pairs();
    let lower = pairs.map(|(name, value)| (name.to_lowercase(), value.to_lowercase()));
    lower.filter(may_name_record).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_leaves_out_ids_and_the_query() {
        assert_eq!(
            address_pattern("https://a.example/orders/1041/edit?token=abc"),
            "/orders/*/edit"
        );
    }

    #[test]
    fn another_id_or_value_names_another_record() {
        for (meant, reached) in [
            ("/customers/1041", "/customers/1042"),
            ("/customers/1041", "/v2/customers/1042/overview"),
            ("/orders/INV-7/edit", "/orders/INV-8/edit"),
            ("/#/orders/7", "/#/orders/8"),
            ("/view?name=Price+list", "/view?name=Price%20list%202021"),
        ] {
            assert!(names_other_record(meant, reached), "{reached}");
        }
    }

    #[test]
    fn another_form_of_an_address_names_no_other_record() {
        for (meant, reached) in [
            ("/customers/1041", "/customers/1041-acme/"),
            ("/customers/1041", "/login?next=/customers/1041"),
            ("/orders/latest", "/orders/1042"),
            ("/report?day=today", "/report?day=2031-05-28"),
            ("/items/7/skip", "/items/8"),
            ("/item?id=7&do=skip", "/item?id=8"),
            ("/item?id=7&lang=xx", "/item?lang=en&id=7&tab=notes"),
            ("/v1/report", "/v2/report"),
            (
                "/s/a8f3k2m9x7q1w5e4r6t8y0/home",
                "/s/z9d2k1m4x6q3w7e5r8t1y2/home",
            ),
        ] {
            assert!(!names_other_record(meant, reached), "{reached}");
        }
    }

    #[test]
    fn a_link_acts_on_a_pages_record_only_if_it_names_no_other() {
        for (page, link, expected) in [
            ("http://a.example/books/7/edit", "/books/7/delete", true),
            ("/edit.php?id=7", "/delete.php?id=7", true),
            ("/books/7/edit", "/books/8/delete", false),
            ("/books/7", "/books/7/loans/2/delete", false),
            ("/books/7", "/books/7", false),
            ("/books", "/authors", false),
        ] {
            assert_eq!(acts_on_record_of(page, link), expected, "{link}");
        }
    }

    #[test]
    fn no_address_names_another_record_than_itself() {
        let parts = [
            "/", "/", "a", "7", "-", "?", "=", "&", "#", "é", "%", "v", ".", "//",
        ];
        let mut random = fastrand::Rng::with_seed(13);

        for _ in 0..5000 {
            let address: String = (0..14).map(|_| random.choice(parts).unwrap()).collect();
            assert!(!names_other_record(&address, &address), "{address}");
        }
    }

    #[test]
    fn a_pattern_keeps_a_route_in_the_fragment() {
        assert_eq!(
            address_pattern("https://a.example/#/orders/7"),
            "/#/orders/*"
        );
    }
}
