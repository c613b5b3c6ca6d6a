//! Rows in batches, and the file formats that they are read from and written to.

pub mod activity;
mod batch;
mod blob;
mod groups;
mod json;
mod keyed;
mod padded;
mod pairs;
mod print;
pub mod read;
mod scan;
pub mod varint;
pub mod write;

pub use batch::{BATCH_TARGET, Batch, BatchView, Row, number};
pub use blob::Blob;
pub use groups::Groups;
pub use padded::Padded;
pub use pairs::{pack, unpack};
pub use print::{print_field, print_row};
pub use scan::ones;
