//! Types made of other types' fields: tuples, `()` and `Desc`.

use super::{Emit, Fields, KeyAlone, Pair};
use crate::Result;
use crate::batch::Cursor;
use crate::buffer::Buffer;

/// Sorts in descending order, in a key or in sorted values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Desc<T>(pub T);

impl<T: Fields> Fields for Desc<T> {
    type View<'a> = Desc<T::View<'a>>;
    type Shape = Pair;
    const WIDTH: usize = T::WIDTH;

    fn kinds() -> Vec<&'static str> {
        T::kinds().into_iter().map(reversed).collect()
    }

    #[inline]
    fn read<'a>(row: &mut Cursor<'a>) -> Result<Self::View<'a>> {
        T::read(row).map(Desc)
    }

    #[inline]
    fn own(view: Self::View<'_>) -> Self {
        Desc(T::own(view.0))
    }
}

impl<T: Emit> Emit for Desc<T> {
    type Owned = Desc<T::Owned>;

    #[inline(always)]
    fn write(&self, row: &mut Buffer) {
        self.0.write(row);
    }
}

fn reversed(kind: &'static str) -> &'static str {
    // Kinds are asked for only as a step is declared, so what leaks is a few bytes a step.
    kind.strip_suffix(" desc").unwrap_or_else(|| format!("{kind} desc").leak())
}

impl Fields for () {
    type View<'a> = ();
    type Shape = KeyAlone;
    const WIDTH: usize = 0;

    fn kinds() -> Vec<&'static str> {
        Vec::new()
    }

    #[inline]
    fn read<'a>(_: &mut Cursor<'a>) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn own((): ()) {}
}

impl Emit for () {
    type Owned = ();

    #[inline(always)]
    fn write(&self, _: &mut Buffer) {}
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        impl<$($T: Fields),+> Fields for ($($T,)+) {
            type View<'a> = ($($T::View<'a>,)+);
            type Shape = Pair;
            const WIDTH: usize = 0 $(+ $T::WIDTH)+;

            fn kinds() -> Vec<&'static str> {
                [$($T::kinds()),+].concat()
            }

            #[inline]
            fn read<'a>(row: &mut Cursor<'a>) -> Result<Self::View<'a>> {
                Ok(($($T::read(row)?,)+))
            }

            #[inline]
            fn own(view: Self::View<'_>) -> Self {
                ($($T::own(view.$index),)+)
            }
        }

        impl<$($T: Emit),+> Emit for ($($T,)+) {
            type Owned = ($($T::Owned,)+);

            #[inline(always)]
            fn write(&self, row: &mut Buffer) {
                $(self.$index.write(row);)+
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
