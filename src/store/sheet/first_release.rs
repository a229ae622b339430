//! Cells as the first release read them, rightly or not.
//!
//! A row's key is a hash of its values. Nothing here is ever entered: it only finds the keys of the
//! rows that that release has sent, so that a better reading does not send them again.

use calamine::Data;
use encoding_rs::{Encoding, WINDOWS_1252};

use super::number_format::{as_moment, significant};

/// It took any file that was not Unicode for Windows-1252.
pub fn delimited_cell(cell: &str, encoding: &'static Encoding) -> String {
    if encoding.output_encoding() == encoding_rs::UTF_8 {
        return cell.to_owned();
    }
    let (bytes, ..) = encoding.encode(cell);
    WINDOWS_1252.decode_without_bom_handling(&bytes).0.into()
}

pub fn workbook_cell(value: &Data, format: &str) -> String {
    match value {
        Data::Float(number) => number_text(*number, format.split(';').next().unwrap_or_default()),
        Data::DateTime(serial) => {
            let as_text = |moment| as_moment(moment, serial.as_f64() >= 1.0, true, true);
            serial.as_datetime().map(as_text).unwrap_or_default()
        }
        other => other.to_string(),
    }
}

fn number_text(number: f64, format: &str) -> String {
    if format.ends_with('%') {
        return format!("{}%", round(number * 100.0, format));
    }
    fill_pattern(number, format).unwrap_or_else(|| round(number, format).to_string())
}

fn round(number: f64, format: &str) -> f64 {
    let Some((_, decimals)) = format.split_once("0.").filter(|_| !format.contains("E+")) else {
        return significant(number);
    };
    let places = decimals.chars().take_while(|mark| "0#".contains(*mark));
    let scale = 10_f64.powi(places.count() as i32);
    significant(number * scale).round() / scale
}

fn fill_pattern(number: f64, format: &str) -> Option<String> {
    let pattern = format.replace(['"', '\\'], "");
    let places = pattern.matches('0').count();
    let is_pattern = places > 1 && !pattern.contains(['.', '#', '[', '_', '*']);

    let digits = significant(number).to_string();
    let fits = digits.len() <= places && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_pattern || !fits {
        return None;
    }

    let padded = format!("{digits:0>places$}");
    let mut padded_digits = padded.chars();
    let fill = |mark| match mark {
        '0' => padded_digits.next(),
        literal => Some(literal),
    };
    pattern.chars().map(fill).collect()
}
