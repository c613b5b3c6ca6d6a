//! `pairs`, the lossless typed format that one step or job writes and the next reads.
//!
//! A file is a header frame, any number of row frames, and an end frame, so a file that was cut
//! is noticed, and files with the same columns can be joined with `cat`.
//! docs/formats.md gives the layout; it is stored data, so change it only with [`VERSION`].

mod frame;
mod reader;
mod rows;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use frame::is_pairs;
pub(crate) use reader::{PairsReader, cut};
pub use rows::{pack, unpack};
pub(crate) use writer::PairsEncoder;

const VERSION: u32 = 1;
