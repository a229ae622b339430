//! Web addresses, reduced to what stays the same from run to run.

use url::Url;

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
    fn a_pattern_keeps_a_route_in_the_fragment() {
        assert_eq!(
            address_pattern("https://a.example/#/orders/7"),
            "/#/orders/*"
        );
    }
}
