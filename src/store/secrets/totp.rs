//! One-time codes from a shared key, as RFC 6238 defines them.

use hmac::{EagerHash, Hmac, KeyInit, Mac};

/// A key that is not usable. The message never repeats it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "its {0} is not valid; give the otpauth:// address from the site's QR code, or `totp:` and the key"
)]
pub struct TotpError(&'static str);

/// A generator of codes. It has no `Debug`.
#[derive(Clone)]
pub struct Totp {
    key: Vec<u8>,
    digest: fn(&[u8], u64) -> Vec<u8>,
    digits: u32,
    /// How many seconds a code lasts.
    pub period: u64,
}

fn digest<H: EagerHash>(key: &[u8], counter: u64) -> Vec<u8> {
    Hmac::<H>::new_from_slice(key)
        .map(|mac| {
            mac.chain_update(counter.to_be_bytes())
                .finalize()
                .into_bytes()
                .to_vec()
        })
        .unwrap_or_default()
}

impl Totp {
    /// Reads `otpauth://totp/…?secret=KEY` or `totp:KEY`. Any other secret is no generator.
    pub fn parse(secret: &str) -> Result<Option<Self>, TotpError> {
        let parameters: Vec<(String, String)> = match secret.strip_prefix("totp:") {
            Some(key) => vec![("secret".into(), key.into())],
            None if secret.starts_with("otpauth://totp") => url::Url::parse(secret)
                .map_err(|_| TotpError("address"))?
                .query_pairs()
                .into_owned()
                .collect(),
            None => return Ok(None),
        };
        let get = |name: &str, default: &str| {
            parameters
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map_or(default, |(_, value)| value)
                .to_uppercase()
        };
        let key = data_encoding::BASE32_NOPAD.specification();
        let decoder = data_encoding::Specification {
            check_trailing_bits: false,
            ..key
        }
        .encoding()
        .map_err(|_| TotpError("key"))?;
        Ok(Some(Self {
            key: decoder
                .decode(get("secret", "").replace([' ', '-', '='], "").as_bytes())
                .ok()
                .filter(|key| !key.is_empty())
                .ok_or(TotpError("key"))?,
            digest: match get("algorithm", "SHA1").as_str() {
                "SHA1" => digest::<sha1::Sha1>,
                "SHA256" => digest::<sha2::Sha256>,
                "SHA512" => digest::<sha2::Sha512>,
                _ => return Err(TotpError("algorithm")),
            },
            digits: get("digits", "6")
                .parse()
                .ok()
                .filter(|digits| (6..=9).contains(digits))
                .ok_or(TotpError("number of digits"))?,
            period: get("period", "30")
                .parse()
                .ok()
                .filter(|period| *period > 0)
                .ok_or(TotpError("period"))?,
        }))
    }

    /// The code at a time, in seconds since 1970.
    pub fn code(&self, time: u64) -> String {
        let digest = (self.digest)(&self.key, time / self.period);
        let offset = digest.last().map_or(0, |last| usize::from(last & 0xF));
        let number = digest
            .iter()
            .skip(offset)
            .take(4)
            .fold(0_u32, |number, byte| number << 8 | u32::from(*byte))
            & 0x7FFF_FFFF;
        format!(
            "{:01$}",
            number % 10_u32.pow(self.digits),
            self.digits as usize
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_match_the_vectors_of_rfc_6238() {
        let vectors = [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ];
        for (index, (algorithm, length)) in [("SHA1", 20), ("SHA256", 32), ("SHA512", 64)]
            .into_iter()
            .enumerate()
        {
            let key = data_encoding::BASE32.encode(&"1234567890".repeat(7).as_bytes()[..length]);
            let totp = Totp::parse(&format!(
                "otpauth://totp/a?secret={key}&digits=8&algorithm={algorithm}"
            ))
            .unwrap()
            .unwrap();
            for (time, codes) in vectors {
                assert_eq!(totp.code(time), codes[index]);
            }
        }
    }

    #[test]
    fn a_key_may_be_written_in_groups_and_a_password_is_no_key() {
        assert_eq!(
            Totp::parse("totp:gezd gnbv gy3t qojq gezd gnbv gy3t qojq")
                .unwrap()
                .unwrap()
                .code(59),
            "287082"
        );
        assert!(Totp::parse("GEZDGNBV").unwrap().is_none());
        assert!(Totp::parse("totp:1!").is_err());
    }
}
