//! Takes rows from mappers to reducers: aggregate, partition, sort, spill, merge.
//!
//! [`MapSide`] encodes rows so that their bytes compare as they do, and appends each to its
//! partition. It sorts only to feed a combiner. [`reduce_side`] loads a partition from every map,
//! sorts it once, and merges only what did not fit in memory.
//!
//! Nothing here is synced. Every segment is checked as it is read, and a map runs again if its
//! output is damaged.

mod codec;
mod combine;
mod folds;
mod grouper;
mod hash;
mod map_file;
mod map_side;
mod merge;
mod partition;
mod prefetch;
mod radix;
mod record;
mod reduce_side;
mod sample;
mod segment;
mod sort;
mod table;
#[cfg(test)]
mod tests;

pub use combine::{CombinePass, Combiner};
pub use grouper::Grouper;
pub use map_file::ranges_of;
pub use map_side::MapSide;
pub use reduce_side::{OpenMap, reduce_side};
pub use sample::Sampler;
pub use segment::{NewScratch, Segment, SegmentFile};
