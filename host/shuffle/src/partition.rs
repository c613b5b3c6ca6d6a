//! Which partition a key belongs to.

use std::ops::Range;

use mr_plan::{Partitioning, ShufflePlan};
use mr_records::{BatchView, Padded};

use crate::{codec::Codec, hash, sort::common_prefix};

pub enum Partitioner {
    Single,
    Hash { partitions: usize },
    Prefix { codec: Codec, fields: usize, partitions: usize },
    Range(Vec<Vec<u8>>, Bounds),
}

/// Finds a key among some of the bounds by comparing integers.
pub struct Bounds {
    /// Which of them.
    range: Range<usize>,
    /// What they all start with, and how much of that a key is known to have.
    shared: Vec<u8>,
    known: usize,
    /// The eight bytes of each bound after that, which settle most searches.
    words: Vec<u64>,
    /// At the first of several bounds with one word, how to tell those apart.
    ties: Vec<Option<Box<Bounds>>>,
}

impl Partitioner {
    /// `None` if the mapper chooses.
    pub fn new(plan: &ShufflePlan, codec: &Codec) -> Option<Self> {
        let partitions = plan.partitions() as usize;
        Some(match &plan.partitioning {
            Partitioning::Index => return None,
            Partitioning::Range { bounds } if bounds.is_empty() => Self::Single,
            Partitioning::Range { bounds } => {
                Self::Range(bounds.clone(), Bounds::new(bounds, 0..bounds.len(), 0))
            }
            Partitioning::Hash { .. } if partitions == 1 => Self::Single,
            &Partitioning::Hash { fields } if fields == codec.width() => Self::Hash { partitions },
            &Partitioning::Hash { fields } => {
                Self::Prefix { codec: codec.clone(), fields, partitions }
            }
        })
    }

    #[inline(always)]
    pub fn partition(&self, key: Padded) -> usize {
        match self {
            Self::Single => 0,
            Self::Hash { partitions } => hashed(key, *partitions),
            Self::Prefix { codec, fields, partitions } => {
                hashed(codec.prefix(key, *fields), *partitions)
            }
            Self::Range(all, bounds) => bounds.at_or_below(all, key),
        }
    }

    /// The partition of each row's first field. In a loop of their own, the searches overlap.
    pub fn assign(&self, keys: BatchView, assigned: &mut [u32]) {
        let pairs = assigned.iter_mut().zip(keys.column(0));
        match self {
            &Self::Hash { partitions } => {
                pairs.for_each(|(partition, key)| *partition = hashed(key, partitions) as u32)
            }
            _ => pairs.for_each(|(partition, key)| *partition = self.partition(key) as u32),
        }
    }
}

#[inline(always)]
fn hashed(key: Padded, partitions: usize) -> usize {
    hash::bucket(hash::of_bytes(hash::FIXED, key), partitions)
}

impl Bounds {
    fn new(all: &[Vec<u8>], range: Range<usize>, known: usize) -> Self {
        let (first, last) = (&all[range.start], &all[range.end - 1]);
        let shared = first[..common_prefix(first, last)].to_vec();
        let word = |bound: &Vec<u8>| first_word(bound[shared.len()..].into());
        let words: Vec<u64> = all[range.clone()].iter().map(word).collect();
        let mut ties = Vec::new();
        for tied in words.chunk_by(u64::eq).map(<[_]>::len) {
            let start = range.start + ties.len();
            let inner = || Box::new(Self::new(all, start..start + tied, shared.len()));
            ties.push((1 < tied && tied < words.len()).then(inner));
            ties.extend((1..tied).map(|_| None));
        }
        Self { range, shared, known, words, ties }
    }

    /// How many of `all` are at or below a key that lies between this range's neighbours.
    #[inline(always)]
    fn at_or_below(&self, all: &[Vec<u8>], key: Padded) -> usize {
        let mut bounds = self;
        loop {
            let Self { range, shared, known, words, ties } = bounds;
            if shared.len() > *known && !key[*known..].starts_with(&shared[*known..]) {
                return if key.bytes() < shared.as_slice() { range.start } else { range.end };
            }
            let word = first_word(key.skip(shared.len()));
            let below = words.partition_point(|&bound| bound < word);
            let start = range.start + below;
            if words.get(below) != Some(&word) {
                return start;
            }
            match &ties[below] {
                Some(inner) => bounds = inner,
                None => {
                    let tied = if words[0] == words[words.len() - 1] { words.len() } else { 1 };
                    let is_below = |bound: &Vec<u8>| bound.as_slice() <= key.bytes();
                    return start + all[start..][..tied].partition_point(is_below);
                }
            }
        }
    }
}

/// The first eight bytes, padded with zeros, as a number in the same order.
#[inline]
pub fn first_word(bytes: Padded) -> u64 {
    (bytes.block() as u64).swap_bytes()
}
