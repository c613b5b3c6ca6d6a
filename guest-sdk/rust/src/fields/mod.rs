//! The Rust types of keys and values, and how each is laid out as fields of a row.

mod compound;
mod scalars;
mod serialized;
mod text;
mod words;

pub use compound::Desc;
pub use serialized::{Json, Msgpack};
pub use text::Text;
pub use words::Words;

use crate::Result;
use crate::batch::Cursor;
use crate::buffer::Buffer;
use crate::host::Schema;

/// The type of a key or a value: a fixed list of fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a key or a value",
    note = "use `i64`, `f64`, `String`, `BString`, `Vec<u8>`, `()`, `Desc<T>` or a tuple of them",
    note = "wrap a serde type in `Json` or `Msgpack`"
)]
pub trait Fields: Sized + 'static {
    /// What a closure receives: the same data, borrowed where that saves a copy.
    type View<'a>: Emit<Owned = Self>;
    #[doc(hidden)]
    type Shape: Shape;
    #[doc(hidden)]
    const WIDTH: usize;

    #[doc(hidden)]
    fn kinds() -> Vec<&'static str>;
    #[doc(hidden)]
    fn read<'a>(row: &mut Cursor<'a>) -> Result<Self::View<'a>>;
    /// Copies a view, so that it can outlive the closure's call.
    fn own(view: Self::View<'_>) -> Self;
}

/// What can be emitted as a key or a value: any [`Fields`] type, owned or borrowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be emitted",
    label = "not a key or a value",
    note = "numbers are `i64` or `f64`: convert others with `as`",
    note = "text, bytes, `()`, `Desc` and tuples can be emitted too",
    note = "wrap a serde type in `Json` or `Msgpack`"
)]
pub trait Emit {
    /// The type that the next step sees.
    type Owned: Fields;

    #[doc(hidden)]
    fn write(&self, row: &mut Buffer);
}

/// What a mapper receives: `(key, value)` as views, or the key alone where the value is `()`.
pub type Row<'a, K, V> =
    <<V as Fields>::Shape as Shape>::Row<<K as Fields>::View<'a>, <V as Fields>::View<'a>>;

/// A [`Row`] that owns its data.
pub type OwnedRow<K, V> = <<V as Fields>::Shape as Shape>::Row<K, V>;

/// How a value's type shows its rows.
pub trait Shape {
    type Row<K, V>;

    fn row<K, V>(key: K, value: V) -> Self::Row<K, V>;
}

pub enum Pair {}

impl Shape for Pair {
    type Row<K, V> = (K, V);

    #[inline]
    fn row<K, V>(key: K, value: V) -> (K, V) {
        (key, value)
    }
}

pub enum KeyAlone {}

impl Shape for KeyAlone {
    type Row<K, V> = K;

    #[inline]
    fn row<K, V>(key: K, _: V) -> K {
        key
    }
}

impl<T: Emit + ?Sized> Emit for &T {
    type Owned = T::Owned;

    #[inline(always)]
    fn write(&self, row: &mut Buffer) {
        T::write(self, row);
    }
}

#[inline]
pub fn read_row<K: Fields, V: Fields>(mut row: Cursor<'_>) -> Result<Row<'_, K, V>> {
    Ok(V::Shape::row(K::read(&mut row)?, V::read(&mut row)?))
}

#[inline]
pub fn read_owned_row<K: Fields, V: Fields>(mut row: Cursor) -> Result<OwnedRow<K, V>> {
    Ok(V::Shape::row(K::own(K::read(&mut row)?), V::own(V::read(&mut row)?)))
}

/// The kinds of a row's fields.
pub struct Layout {
    pub key: Vec<&'static str>,
    pub value: Vec<&'static str>,
}

impl Layout {
    pub fn of<K: Fields, V: Fields>() -> Self {
        const { assert!(K::WIDTH + V::WIDTH > 0, "a row's key and value cannot both be `()`") };
        Self { key: K::kinds(), value: V::kinds() }
    }

    pub fn width(&self) -> usize {
        self.key.len() + self.value.len()
    }

    pub fn schema(&self) -> Schema<'_> {
        Schema { key: &self.key, value: &self.value }
    }
}
