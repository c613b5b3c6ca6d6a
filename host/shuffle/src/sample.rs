//! A uniform sample of a mapper's keys, from which the bounds of ranges are chosen.

use mr_plan::Field;
use mr_records::BatchView;

use crate::{codec::Codec, hash};

/// Keys that agree for this long go to one partition.
const KEY_BYTES: usize = 1024;

pub struct Sampler {
    codec: Codec,
    wanted: usize,
    seen: usize,
    keys: Vec<Vec<u8>>,
    scratch: Vec<u8>,
}

impl Sampler {
    pub fn new(key: &[Field], wanted: usize) -> Self {
        Self { codec: Codec::for_key(key), wanted, seen: 0, keys: Vec::new(), scratch: Vec::new() }
    }

    /// Reservoir sampling, with a hash of the count for its dice so that reruns repeat.
    pub fn push(&mut self, rows: BatchView) {
        for row in rows.rows() {
            self.seen += 1;
            let place = match self.keys.len() {
                kept if kept < self.wanted => {
                    self.keys.push(Vec::new());
                    kept
                }
                _ => hash::bucket(hash::of_words(hash::FIXED, [self.seen as u64, 0]), self.seen),
            };
            if let Some(kept) = self.keys.get_mut(place) {
                let key = self.codec.encode(row, &mut self.scratch).bytes();
                key[..key.len().min(KEY_BYTES)].clone_into(kept);
            }
        }
    }

    pub fn finish(self) -> Vec<Vec<u8>> {
        self.keys
    }
}
