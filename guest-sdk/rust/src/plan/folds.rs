//! The folds that [`Data::aggregate`](crate::Data::aggregate) takes.
//!
//! A fold applies to a value of one field. For a tuple value, `Sum.of::<1>()` picks a member.

use crate::{BString, Fields, Json, Msgpack};

/// Folds values of type `V` into one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot fold values of type `{V}`",
    note = "`Sum` and `Mean` take an `i64` or an `f64`; `Min`, `Max` and `First` any one field",
    note = "pick a member of a tuple value with `Sum.of::<0>()`"
)]
pub trait Fold<V> {
    /// The type of the result.
    type Output: Fields;

    /// The host's name for each fold, given where `V` starts among the value's fields.
    #[doc(hidden)]
    fn names(&self, field: usize) -> Vec<String>;
}

/// The number of values, whatever their type.
#[derive(Clone, Copy)]
pub struct Count;

impl<V> Fold<V> for Count {
    type Output = i64;

    fn names(&self, _: usize) -> Vec<String> {
        vec!["count".to_owned()]
    }
}

macro_rules! fold {
    ($(#[$doc:meta])* $fold:ident, $name:literal, $takes:ident => $output:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $fold;

        impl $fold {
            /// The same fold of member `N` of a tuple value.
            pub fn of<const N: usize>(self) -> Of<N, Self> {
                Of(self)
            }
        }

        impl<V: $takes> Fold<V> for $fold {
            type Output = $output;

            fn names(&self, field: usize) -> Vec<String> {
                vec![format!("{}({field})", $name)]
            }
        }
    };
}

fold! {
    /// The sum. An `i64` that overflows fails the job.
    Sum, "sum", Number => V
}
fold! {
    /// The arithmetic mean.
    Mean, "mean", Number => f64
}
fold! {
    /// The least value.
    Min, "min", OneField => V
}
fold! {
    /// The greatest value.
    Max, "max", OneField => V
}
fold! {
    /// The value that comes first in the input.
    First, "first", OneField => V
}

/// A fold of member `N` of a tuple.
#[derive(Clone, Copy)]
pub struct Of<const N: usize, F>(F);

/// Implements folds of each member of a tuple, and the tuple of folds.
macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        tuple!(@members [$($T),+] [] $($T $index)+);

        impl<V, $($T: Fold<V>),+> Fold<V> for ($($T,)+) {
            type Output = ($($T::Output,)+);

            fn names(&self, field: usize) -> Vec<String> {
                [$(self.$index.names(field)),+].concat()
            }
        }
    };
    (@members [$($T:ident),+] [$($before:ident)*] $member:ident $index:tt $($rest:tt)*) => {
        impl<Inner: Fold<$member>, $($T: Fields),+> Fold<($($T,)+)> for Of<$index, Inner> {
            type Output = Inner::Output;

            fn names(&self, field: usize) -> Vec<String> {
                self.0.names(field $(+ $before::WIDTH)*)
            }
        }

        tuple!(@members [$($T),+] [$($before)* $member] $($rest)*);
    };
    (@members $all:tt $before:tt) => {};
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);

/// `i64` or `f64`.
#[diagnostic::on_unimplemented(
    message = "only an `i64` or an `f64` can be summed, not `{Self}`",
    note = "pick a member of a tuple value with `Sum.of::<0>()`"
)]
pub trait Number: Fields {}

impl Number for i64 {}
impl Number for f64 {}

/// A type that is a single field.
#[diagnostic::on_unimplemented(
    message = "this fold takes a value of one field, not `{Self}`",
    note = "pick a member of a tuple value with `Min.of::<0>()`"
)]
pub trait OneField: Fields {}

impl OneField for i64 {}
impl OneField for f64 {}
impl OneField for String {}
impl OneField for BString {}
impl OneField for Vec<u8> {}
impl<T> OneField for Json<T> where Self: Fields {}
impl<T> OneField for Msgpack<T> where Self: Fields {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_named_by_their_first_field() {
        type Value = (String, (i64, (), f64), i64);
        let folds = (Count, First.of::<0>(), Of::<1, _>(Mean.of::<2>()), Sum.of::<2>());
        assert_eq!(Fold::<Value>::names(&folds, 0), ["count", "first(0)", "mean(2)", "sum(3)"]);
    }
}
