//! The view of a text field.

use super::Words;
use crate::{BStr, BString, Context, Result};
use std::fmt::{self, Debug, Display};
use std::ops::Deref;
use std::str::FromStr;

/// Borrowed text that need not be UTF-8, such as a line. Its owned form is [`BString`].
///
/// It has all the methods of [`BStr`] and `[u8]` too. Theirs give `&[u8]`, which is emitted as
/// bytes; `Text::new` makes that text again.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// The text and whatever follows it in its batch, which wide loads may run into.
    pub(super) rest: &'a [u8],
    pub(super) len: usize,
}

impl<'a> Text<'a> {
    /// Views any bytes or string as text.
    #[inline]
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = text.as_ref();
        Self::leading(bytes, bytes.len())
    }

    /// The bytes, borrowed for as long as the text is.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        &self.rest[..self.len]
    }

    /// The text as a string, or an error if it is not UTF-8.
    #[inline]
    pub fn to_str(self) -> Result<&'a str> {
        str::from_utf8(self.as_bytes()).context("text is not UTF-8 (--encoding converts it)")
    }

    /// Parses the text without the whitespace around it. The error quotes the text.
    pub fn parse<T: FromStr<Err: Into<crate::Error>>>(self) -> Result<T> {
        let parsed = self.trim().to_str()?.parse().map_err(Into::into);
        parsed.with_context(|| format!("cannot parse {self:?}"))
    }

    /// The runs between ASCII whitespace: space, tab, LF, vertical tab, form feed and CR.
    #[inline]
    pub fn words(self) -> Words<'a> {
        Words::new(self)
    }

    /// The pieces between each `separator`, empty ones included.
    #[inline]
    pub fn split(self, separator: u8) -> impl Iterator<Item = Text<'a>> + Clone {
        self.as_bytes().split(move |&byte| byte == separator).map(Text::new)
    }

    /// What comes before and after the first `separator`.
    #[inline]
    pub fn split_once(self, separator: u8) -> Option<(Self, Self)> {
        let at = self.iter().position(|&byte| byte == separator)?;
        Some((self.part(0, at), self.part(at + 1, self.len)))
    }

    /// The text without ASCII whitespace at either end.
    #[inline]
    pub fn trim(self) -> Self {
        Self::new(self.as_bytes().trim_ascii())
    }

    #[inline]
    pub(crate) fn leading(rest: &'a [u8], len: usize) -> Self {
        Self { rest, len }
    }

    #[inline]
    pub(super) fn part(self, start: usize, end: usize) -> Self {
        Self::leading(&self.rest[start..], end - start)
    }
}

impl Deref for Text<'_> {
    type Target = BStr;

    #[inline]
    fn deref(&self) -> &BStr {
        BStr::new(self.as_bytes())
    }
}

impl AsRef<[u8]> for Text<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl From<Text<'_>> for BString {
    #[inline]
    fn from(text: Text) -> Self {
        text.as_bytes().into()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Text<'_> {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Text<'_> {}

impl Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(&**self, formatter)
    }
}

impl Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Debug::fmt(&**self, formatter)
    }
}
