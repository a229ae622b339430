//! The `user:password@` of a web address, which must be neither stored nor shown.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::domain::words::REDACTED;

/// The schemes of the addresses that retread opens, or reaches a browser or a proxy by.
const SCHEMES: [&str; 5] = ["http", "https", "ws", "wss", "socks5"];

/// The `user:password@` of an address. It has no `Debug`.
#[derive(Clone)]
pub struct AddressLogin {
    pub username: String,
    pub password: String,
}

/// Takes the user name and password out of an address, if it has a password.
pub fn take_login(address: &mut String) -> Option<AddressLogin> {
    let password = passwords_in(address).next()?;
    let user_start = address.find("://")? + "://".len();
    // A later address, in the query, is data for the site.
    let username = address.get(user_start..password.start - 1)?;
    if username.contains('/') {
        return None;
    }

    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = AddressLogin {
        username: decoded(username),
        password: decoded(&address[password.clone()]),
    };
    address.replace_range(user_start..=password.end, "");
    Some(login)
}

/// Where the passwords of the addresses in a text stand.
pub fn passwords_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(index, mark)| {
        let mut words = text[..index].rsplit(|letter: char| !letter.is_ascii_alphanumeric());
        let scheme = words.next()?.to_lowercase();
        let start = index + mark.len();
        let password = password_in_authority(&text[start..])?;
        SCHEMES
            .contains(&scheme.as_str())
            .then(|| start + password.start..start + password.end)
    })
}

/// The password in text that begins after an address's `://`. An address that a person typed may
/// not parse, and its password must be found all the same.
fn password_in_authority(text: &str) -> Option<Range<usize>> {
    let ends_authority = |letter: char| letter.is_whitespace() || "/?#\"".contains(letter);
    let authority = text.split(ends_authority).next()?;
    let start = authority.find(':')? + 1;

    let end = match authority.rfind('@') {
        Some(end) => end,
        None if authority.starts_with('[') => return None,
        None if authority[start..].starts_with(|letter: char| letter.is_ascii_digit()) => {
            return None;
        }
        // That is no port, so it may be a password with a slash or the like in it.
        None => text.split(char::is_whitespace).next()?.find('@')?,
    };
    (start < end).then_some(start..end)
}

/// A text with the password of each address in it hidden.
pub fn without_passwords(text: &str) -> String {
    let mut hidden = String::new();
    let mut copied = 0;
    for password in passwords_in(text) {
        if let Some(before) = text.get(copied..password.start) {
            hidden += before;
            hidden += REDACTED;
        }
        copied = copied.max(password.end);
    }
    hidden + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_taken_out_of_an_address() {
        let mut address = "https://pat%40a.example:p%2F@ss@a.example:8080/x@y".to_owned();
        let login = take_login(&mut address).unwrap();

        assert_eq!(address, "https://a.example:8080/x@y");
        assert_eq!(login.username, "pat@a.example");
        assert_eq!(login.password, "p/@ss");
    }

    #[test]
    fn a_password_is_hidden_in_an_address_that_does_not_parse() {
        let hidden = without_passwords("`http://pat:p#s/s@a.example` is not an address");
        assert_eq!(hidden, "`http://pat:[secret]@a.example` is not an address");
    }

    #[test]
    fn a_port_is_no_password() {
        for address in ["http://a.example:80/@pat", "http://[::1]/?to=pat@a.example"] {
            assert_eq!(without_passwords(address), address);
        }
    }
}
