//! Which partition a key belongs to.

use mr_plan::{Partitioning, ShufflePlan};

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

    #[inline]
    pub fn partition(&self, key: &[u8]) -> usize {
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
        let words = bounds.iter().map(|bound| first_word(&bound[shared.len()..])).collect();
        Self { bounds: bounds.to_vec(), shared, words }
    }

    /// How many bounds are at or below `key`.
    #[inline]
    fn at_or_below(&self, key: &[u8]) -> usize {
        if !self.shared.is_empty() && !key.starts_with(&self.shared) {
            return if key < self.shared.as_slice() { 0 } else { self.bounds.len() };
        }
        let word = first_word(&key[self.shared.len()..]);
        let below = self.words.partition_point(|&bound| bound < word);
        if self.words.get(below) != Some(&word) {
            return below;
        }
        let tied = self.words[below..].partition_point(|&bound| bound == word);
        below + self.bounds[below..][..tied].partition_point(|bound| bound.as_slice() <= key)
    }
}

/// The first eight bytes, padded with zeros, as a number in the same order.
#[inline]
pub fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => (bytes.iter().zip((0..64).step_by(8).rev()))
            .fold(0, |word, (&byte, shift)| word | u64::from(byte) << shift),
    }
}
