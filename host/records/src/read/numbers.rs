//! Numbers from text. Whatever could be read in two ways is refused, with the option that decides.

use mr_plan::{Kind, ReadOptions};

/// The bits of a number in the plain spelling: no spaces, and a point as the decimal mark.
#[inline]
pub fn parse_plain(kind: Kind, text: &[u8]) -> Option<u64> {
    if kind == Kind::Int {
        return parse_int(str::from_utf8(text).ok()?).map(|value| value as u64);
    }
    let value: f64 = fast_float2::parse(text).ok()?;
    let overflowed = value.is_infinite() && text.iter().any(u8::is_ascii_digit);
    (!overflowed).then_some(value.to_bits())
}

/// The bits of a number in the spelling that the user named.
#[inline]
pub fn parse(kind: Kind, text: &[u8], decimal_comma: bool) -> Option<u64> {
    match decimal_comma {
        false => parse_plain(kind, text),
        true if text.contains(&b'.') => None,
        true => {
            let with_point = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
            parse_plain(kind, &with_point.collect::<Vec<_>>())
        }
    }
}

/// What the user can do about `text`, which is no number under these options.
pub fn hint(text: &str, options: &ReadOptions) -> String {
    let reads_with = |decimal_comma| parse(Kind::Float, text.as_bytes(), decimal_comma).is_some();
    let skip = format!("--missing '{}' skips such rows", text.replace('\'', r"'\''"));
    match options.decimal_comma {
        usual if reads_with(usual) => "let the job read the column as float or as text".into(),
        false if reads_with(true) => {
            "if the comma is a decimal mark, give --decimal-comma; if it groups digits, remove it"
                .into()
        }
        true if reads_with(false) => {
            "if the point is a decimal mark, leave out --decimal-comma; if it groups digits, \
             remove it"
                .into()
        }
        _ if text.contains(char::is_numeric) => {
            format!("write numbers like -1234.5, without units or digit groups; or: {skip}")
        }
        _ => skip,
    }
}

/// Tools that keep all numbers as floats write 12 as `12.0`.
#[inline]
fn parse_int(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| text.trim_end_matches('0').strip_suffix('.')?.parse().ok())
}
