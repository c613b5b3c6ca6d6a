//! Numbers from text. Whatever could be read in two ways is refused, with the option that decides.

use mr_plan::{Kind, ReadOptions};

/// The bits of a number in the plain spelling: no spaces, and a point as the decimal mark.
#[inline(always)]
pub fn parse_plain(kind: Kind, text: &[u8]) -> Option<u64> {
    parse_short(kind, text, b'.').or_else(|| parse_any(kind, text))
}

/// The bits of a number in the spelling that the user named.
#[inline(always)]
pub fn parse(kind: Kind, text: &[u8], decimal_comma: bool) -> Option<u64> {
    if !decimal_comma {
        return parse_plain(kind, text);
    }
    parse_short(kind, text, b',').or_else(|| {
        let with_point = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte });
        parse_any(kind, &with_point.collect::<Vec<_>>()).filter(|_| !text.contains(&b'.'))
    })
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

/// Most cells are a few digits and a decimal mark. Up to 15 digits and their power of ten are
/// exact as floats, so one division rounds correctly.
#[inline(always)]
fn parse_short(kind: Kind, text: &[u8], mark: u8) -> Option<u64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    if digits.len() > POWERS.len() || !digits.first()?.is_ascii_digit() {
        return None;
    }
    let (mut value, mut decimals) = (0i64, None);
    for (index, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = 10 * value + i64::from(byte - b'0'),
            _ if byte == mark && decimals.is_none() => decimals = Some(digits.len() - 1 - index),
            _ => return None,
        }
    }
    match kind {
        Kind::Int => decimals.is_none().then_some((sign * value) as u64),
        _ => Some((value as f64 / POWERS[decimals.unwrap_or(0)] * sign as f64).to_bits()),
    }
}

fn parse_any(kind: Kind, text: &[u8]) -> Option<u64> {
    if kind == Kind::Int {
        let text = str::from_utf8(text).ok()?;
        // Tools that keep all numbers as floats write 12 as `12.0`.
        let whole = text.trim_end_matches('0').strip_suffix('.').unwrap_or(text);
        return whole.parse().ok().map(i64::cast_unsigned);
    }
    let value: f64 = fast_float2::parse(text).ok()?;
    let overflowed = value.is_infinite() && text.iter().any(u8::is_ascii_digit);
    (!overflowed).then_some(value.to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_gives_what_the_general_one_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let marks = b"00001234567891234567899..-+e";
            let text: Vec<u8> = (0..rng.usize(..19)).map(|_| *rng.choice(marks).unwrap()).collect();
            for kind in [Kind::Int, Kind::Float] {
                let shown = text.escape_ascii();
                assert_eq!(parse_plain(kind, &text), parse_any(kind, &text), "{shown}");
            }
        }
    }
}
