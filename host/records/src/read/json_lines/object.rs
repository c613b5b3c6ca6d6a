//! An object's members, found without building their values.

use std::{borrow::Cow, fmt};

use mr_plan::Result;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::flat;
use crate::read::columns::find_name;

/// Names, and values as they are written.
#[derive(Default)]
pub struct Object<'a>(Vec<(Name<'a>, &'a str)>);

/// Borrowed unless it has escapes.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Object<'a> {
    /// Takes the members of the object in `text`, in place of those it had.
    #[inline]
    pub fn parse(&mut self, text: &'a str) -> serde_json::Result<()> {
        self.0.clear();
        if flat::members(text, |name, value| self.0.push((Name(name.into()), value))).is_some() {
            return Ok(());
        }
        self.0.clear();
        let mut from = serde_json::Deserializer::from_str(text);
        from.deserialize_map(self)?;
        from.end()
    }

    #[inline]
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(Name(name), _)| name.as_ref())
    }

    /// The member of that name, or else the one that its dots lead to.
    #[inline]
    pub fn get(&self, name: &str) -> Result<Option<&'a str>> {
        match find_name(name, self.names())? {
            Some(index) => Ok(Some(self.0[index].1)),
            None => self.get_nested(name),
        }
    }

    fn get_nested(&self, path: &str) -> Result<Option<&'a str>> {
        let Some((first, rest)) = path.split_once('.') else { return Ok(None) };
        let mut inner = Self::default();
        match self.get(first)? {
            Some(value) if inner.parse(value).is_ok() => inner.get(rest),
            _ => Ok(None),
        }
    }
}

impl<'a> Visitor<'a> for &mut Object<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline]
    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<_, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(())
    }
}
