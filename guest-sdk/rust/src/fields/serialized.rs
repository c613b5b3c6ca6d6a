//! The author's own serde types, each as one field.

use super::{Emit, Fields, Pair};
use crate::batch::Cursor;
use crate::buffer::Buffer;
use crate::{Context, Result, host};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A serde type, carried as JSON. As a key it is compared by its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Json<T>(pub T);

/// A serde type, carried as MessagePack: smaller and quicker than [`Json`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Msgpack<T>(pub T);

macro_rules! serialized {
    ($wrapper:ident, $kind:literal, $decode:path, $encode:path) => {
        impl<T: Serialize + DeserializeOwned + 'static> Fields for $wrapper<T> {
            type View<'a> = Self;
            type Shape = Pair;
            const WIDTH: usize = 1;

            fn kinds() -> Vec<&'static str> {
                vec![$kind]
            }

            fn read<'a>(row: &mut Cursor<'a>) -> Result<Self> {
                Ok(Self($decode(row.field().as_bytes())?))
            }

            fn own(view: Self) -> Self {
                view
            }
        }

        impl<T: Serialize + DeserializeOwned + 'static> Emit for $wrapper<T> {
            type Owned = Self;

            fn write(&self, row: &mut Buffer) {
                let bytes = $encode(&self.0).context(concat!("cannot emit this as ", $kind));
                row.push(&bytes.unwrap_or_else(|error| host::fail(error)));
            }
        }
    };
}

serialized!(Json, "json", serde_json::from_slice, serde_json::to_vec);
serialized!(Msgpack, "msgpack", rmp_serde::from_slice, rmp_serde::to_vec_named);
