//! One-time codes from a shared secret, as RFC 6238 defines them.

use data_encoding::BASE32_NOPAD;
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use url::Url;

/// The HMAC of a counter under a seed.
type HmacFunction = fn(&[u8], u64) -> Vec<u8>;

/// Names the part of a generator's secret that is not usable. The message never quotes it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "its {0} is not valid; give the otpauth:// address from the site's QR code, or `totp:` and \
     the key"
)]
pub struct TotpError(&'static str);

/// A generator of codes. It has no `Debug`, as it holds the seed.
#[derive(Clone)]
pub struct Totp {
    seed: Vec<u8>,
    hmac: HmacFunction,
    digits: u32,
    /// How many seconds a code lasts.
    pub period: u64,
}

/// The query parameters of an `otpauth://` address.
struct Parameters(Vec<(String, String)>);

impl Totp {
    /// Reads `otpauth://totp/…?secret=SEED` or `totp:SEED`. Any other secret is no generator.
    pub fn parse(secret: &str) -> Result<Option<Self>, TotpError> {
        let Some(parameters) = Parameters::parse(secret)? else {
            return Ok(None);
        };

        let seed = decode_seed(&parameters.get("secret", "")).ok_or(TotpError("key"))?;
        let hmac = match parameters.get("algorithm", "SHA1").as_str() {
            "SHA1" => hmac_of::<sha1::Sha1>,
            "SHA256" => hmac_of::<sha2::Sha256>,
            "SHA512" => hmac_of::<sha2::Sha512>,
            _ => return Err(TotpError("algorithm")),
        };
        let Ok(digits @ 6..=9) = parameters.get("digits", "6").parse() else {
            return Err(TotpError("number of digits"));
        };
        let Ok(period @ 1..) = parameters.get("period", "30").parse() else {
            return Err(TotpError("period"));
        };

        Ok(Some(Self {
            seed,
            hmac,
            digits,
            period,
        }))
    }

    /// The code at a time, in seconds since 1970.
    pub fn code(&self, time: u64) -> String {
        let digest = (self.hmac)(&self.seed, time / self.period);
        let code = truncate(&digest) % 10_u32.pow(self.digits);
        format!("{code:0width$}", width = self.digits as usize)
    }
}

impl Parameters {
    fn parse(secret: &str) -> Result<Option<Self>, TotpError> {
        if let Some(seed) = secret.strip_prefix("totp:") {
            return Ok(Some(Self(vec![("secret".into(), seed.into())])));
        }
        if !secret.starts_with("otpauth://totp") {
            return Ok(None);
        }

        let address = Url::parse(secret).map_err(|_| TotpError("address"))?;
        Ok(Some(Self(address.query_pairs().into_owned().collect())))
    }

    /// A parameter's value, in upper case.
    fn get(&self, wanted: &str, default: &str) -> String {
        let mut parameters = self.0.iter();
        let found = parameters.find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map_or(default, |(_, value)| value).to_uppercase()
    }
}

/// Decodes Base32 as sites show it: perhaps in groups, padded, or with stray bits at its end.
fn decode_seed(written: &str) -> Option<Vec<u8>> {
    let mut specification = BASE32_NOPAD.specification();
    specification.check_trailing_bits = false;
    let base32 = specification.encoding().ok()?;

    let compact = written.replace([' ', '-', '='], "");
    let seed = base32.decode(compact.as_bytes()).ok()?;
    (!seed.is_empty()).then_some(seed)
}

fn hmac_of<H: EagerHash>(seed: &[u8], counter: u64) -> Vec<u8> {
    // HMAC takes a seed of any length, so this does not fail.
    let Ok(mut mac) = Hmac::<H>::new_from_slice(seed) else {
        return Vec::new();
    };
    mac.update(&counter.to_be_bytes());
    mac.finalize().into_bytes().to_vec()
}

/// Dynamic truncation: the digest's last four bits give the offset of a 31-bit number in it.
fn truncate(digest: &[u8]) -> u32 {
    let offset = digest.last().map_or(0, |last| usize::from(last & 0xF));
    let bytes = digest.get(offset..).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |bytes| u32::from_be_bytes(*bytes) & 0x7FFF_FFFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generator(secret: &str) -> Totp {
        Totp::parse(secret).unwrap().unwrap()
    }

    #[test]
    fn codes_match_the_vectors_of_rfc_6238() {
        let seed_lengths = [("SHA1", 20), ("SHA256", 32), ("SHA512", 64)];
        let vectors = [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ];

        for (index, (algorithm, length)) in seed_lengths.into_iter().enumerate() {
            let seed = data_encoding::BASE32.encode(&"1234567890".repeat(7).as_bytes()[..length]);
            let address = format!("otpauth://totp/a?secret={seed}&digits=8&algorithm={algorithm}");
            let totp = generator(&address);
            for (time, codes) in vectors {
                assert_eq!(totp.code(time), codes[index]);
            }
        }
    }

    #[test]
    fn a_seed_may_be_written_in_groups() {
        let totp = generator("totp:gezd gnbv gy3t qojq gezd gnbv gy3t qojq");

        assert_eq!(totp.code(59), "287082");
    }

    #[test]
    fn an_ordinary_password_is_no_generator() {
        assert!(Totp::parse("GEZDGNBV").unwrap().is_none());
    }

    #[test]
    fn a_seed_that_is_not_base32_is_refused() {
        assert!(Totp::parse("totp:1!").is_err());
    }
}
