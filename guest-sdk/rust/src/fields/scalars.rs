//! Numbers, text and bytes: the types of one field.

use super::{Emit, Fields, Pair, Text};
use crate::batch::Cursor;
use crate::buffer::Buffer;
use crate::{BStr, BString, Result};
use std::borrow::Cow;

/// Implements [`Fields`] for a type that is one field of this kind.
macro_rules! scalar {
    ($owned:ty, $kind:literal, $view:ty, |$row:ident| $read:expr) => {
        impl Fields for $owned {
            type View<'a> = $view;
            type Shape = Pair;
            const WIDTH: usize = 1;

            fn kinds() -> Vec<&'static str> {
                vec![$kind]
            }

            #[inline]
            fn read<'a>($row: &mut Cursor<'a>) -> Result<$view> {
                Ok($read)
            }

            #[inline]
            fn own(view: Self::View<'_>) -> Self {
                view.into()
            }
        }
    };
}

scalar!(i64, "int", i64, |row| i64::from_le_bytes(row.number()));
scalar!(f64, "float", f64, |row| f64::from_le_bytes(row.number()));
scalar!(String, "text", &'a str, |row| row.field().to_str()?);
scalar!(BString, "text", Text<'a>, |row| row.field());
scalar!(Vec<u8>, "bytes", &'a [u8], |row| row.field().as_bytes());

/// Implements [`Emit`] for the forms that an owned type takes.
macro_rules! emit {
    ($($form:ty),+ => $owned:ty, |$this:ident, $row:ident| $write:expr) => {$(
        impl Emit for $form {
            type Owned = $owned;

            #[inline(always)]
            fn write(&$this, $row: &mut Buffer) {
                $write
            }
        }
    )+};
}

emit!(i64 => i64, |self, row| row.push_number(self.to_le_bytes()));
emit!(f64 => f64, |self, row| row.push_number(self.to_le_bytes()));
emit!(str, String, Cow<'_, str> => String, |self, row| row.push(self.as_bytes()));
emit!(BStr, BString, Text<'_> => BString, |self, row| row.push(self));
emit!([u8], Vec<u8> => Vec<u8>, |self, row| row.push(self));
