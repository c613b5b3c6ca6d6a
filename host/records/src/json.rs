//! JSON, and MessagePack by way of it.

use std::{borrow::Cow, fmt};

use memchr::memmem;
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

type Result<T, E = serde_json::Error> = std::result::Result<T, E>;

/// The one JSON value in `text`, without the space around it.
pub fn validated(text: &[u8]) -> Result<&[u8]> {
    Ok(serde_json::from_slice::<&RawValue>(text)?.get().as_bytes())
}

/// The content of valid JSON that is a string.
#[inline]
pub fn string(value: &[u8]) -> Option<Result<Cow<'_, [u8]>>> {
    let [b'"', content @ .., b'"'] = value else { return None };
    Some(match content.contains(&b'\\') {
        false => Ok(content.into()),
        true => serde_json::from_slice(value).map(|text: String| text.into_bytes().into()),
    })
}

pub fn push_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a Vec takes any write");
}

/// JSON has no numbers that are not finite. These become strings that number columns read back.
pub fn push_float(value: f64, out: &mut Vec<u8>) {
    match value {
        f64::INFINITY => push_string("Infinity", out),
        f64::NEG_INFINITY => push_string("-Infinity", out),
        _ if value.is_nan() => push_string("NaN", out),
        _ => out.extend(zmij::Buffer::new().format_finite(value).as_bytes()),
    }
}

pub fn to_msgpack(value: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut from = serde_json::Deserializer::from_slice(value);
    serde_transcode::transcode(&mut from, &mut rmp_serde::Serializer::new(out))
        .map_err(Error::custom)
}

pub fn from_msgpack(field: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let (start, mut rest) = (out.len(), field);
    let mut from = rmp_serde::Deserializer::new(&mut rest);
    serde_transcode::transcode(&mut from, &mut serde_json::Serializer::new(&mut *out))?;
    if !rest.is_empty() {
        return Err(Error::custom("bytes follow its value"));
    }
    if memmem::find(&out[start..], b"null").is_some() {
        let mut again = rmp_serde::Deserializer::from_read_ref(field);
        Finite::deserialize(&mut again).map_err(Error::custom)?;
    }
    Ok(())
}

/// What is wrong, without the line number, which counts from the start of the value.
pub fn problem(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// Any value that holds no float which `serde_json` would write as `null`.
struct Finite;

impl<'de> Deserialize<'de> for Finite {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Finite {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64));
    accept!(visit_str(&str), visit_bytes(&[u8]));

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self, E> {
        if value.is_finite() { Ok(self) } else { Err(E::custom(format!("it holds {value}"))) }
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Self, D::Error> {
        Self::deserialize(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        while entries.next_entry::<Self, Self>()?.is_some() {}
        Ok(self)
    }
}
