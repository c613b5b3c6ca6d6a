//! Which partition a key belongs to.

use mr_plan::{Partitioning, ShufflePlan};
use mr_records::Padded;

use crate::{codec::Codec, hash, sort::common_prefix};

pub enum Partitioner {
    Single,
    Hash { codec: Codec, fields: usize, partitions: usize },
    Range(Bounds),
}

pub struct Bounds {
    bounds: Vec<Vec<u8>>,
    /// What all bounds start with.
    shared: Vec<u8>,
    /// The eight bytes of each bound after that, which settle most searches.
    words: Vec<u64>,
}

impl Partitioner {
    /// `None` if the mapper chooses.
    pub fn new(plan: &ShufflePlan, codec: &Codec) -> Option<Self> {
        let partitions = plan.partitions() as usize;
        Some(match &plan.partitioning {
            Partitioning::Index => return None,
            Partitioning::Range { bounds } if bounds.is_empty() => Self::Single,
            Partitioning::Range { bounds } => Self::Range(Bounds::new(bounds)),
            Partitioning::Hash { .. } if partitions == 1 => Self::Single,
            &Partitioning::Hash { fields } => {
                Self::Hash { codec: codec.clone(), fields, partitions }
            }
        })
    }

    #[inline(always)]
    pub fn partition(&self, key: Padded) -> usize {
        match self {
            Self::Single => 0,
            Self::Hash { codec, fields, partitions } => {
                hash::bucket(hash::of_bytes(hash::FIXED, codec.prefix(key, *fields)), *partitions)
            }
            Self::Range(bounds) => bounds.at_or_below(key),
        }
    }
}

impl Bounds {
    fn new(bounds: &[Vec<u8>]) -> Self {
        let (first, last) = (&bounds[0], &bounds[bounds.len() - 1]);
        let shared = first[..common_prefix(first, last)].to_vec();
        let words = bounds.iter().map(|bound| first_word(bound[shared.len()..].into())).collect();
        Self { bounds: bounds.to_vec(), shared, words }
    }

    /// How many bounds are at or below `key`.
    #[inline]
    fn at_or_below(&self, key: Padded) -> usize {
        if !self.shared.is_empty() && !key.starts_with(&self.shared) {
            return if key.bytes() < self.shared.as_slice() { 0 } else { self.bounds.len() };
        }
        let word = first_word(key.skip(self.shared.len()));
        let below = self.words.partition_point(|&bound| bound < word);
        if self.words.get(below) != Some(&word) {
            return below;
        }
        let tied = self.words[below..].partition_point(|&bound| bound == word);
        below
            + self.bounds[below..][..tied].partition_point(|bound| bound.as_slice() <= key.bytes())
    }
}

/// The first eight bytes, padded with zeros, as a number in the same order.
#[inline]
pub fn first_word(bytes: Padded) -> u64 {
    (bytes.block() as u64).swap_bytes()
}
