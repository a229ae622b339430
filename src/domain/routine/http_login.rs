//! Turns the `user:password@` of a recorded or imported address into a routine's `http_auth`.

use super::{Credentials, Part, Template};
use crate::domain::address_login::AddressLogin;

/// The secret that stands for the password.
pub const HTTP_PASSWORD_SECRET: &str = "http_password";

/// The user name as it was given, and a secret in place of the password.
pub fn credentials_for(login: &AddressLogin) -> Credentials {
    Credentials {
        username: Template::text(&login.username),
        password: Template::of(Part::Secret(HTTP_PASSWORD_SECRET.to_owned())),
    }
}
