//! Counters and totals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Failure, Result, check_name, limits, names::spelled};

/// Everything that a task, a step or a job has counted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    built_in: [u64; BuiltIn::ALL.len()],
    pub counters: BTreeMap<String, i64>,
    pub totals: BTreeMap<String, PreciseSum>,
    /// The few keys that brought reducers the most records, heaviest first: each as it prints,
    /// cut short, with that number. Keys that are folded or have one record are left out.
    pub heavy_keys: Vec<(Vec<u8>, u64)>,
}

const HEAVY_KEYS: usize = 5;
const HEAVY_KEY_BYTES: usize = 200;

spelled! {
    /// The counters that the host keeps.
    BuiltIn as "counter" {
        MapInputRecords = "map.input.records",
        MapInputBytes = "map.input.bytes",
        MapOutputRecords = "map.output.records",
        MapOutputBytes = "map.output.bytes",
        CombineInputRecords = "combine.input.records",
        CombineOutputRecords = "combine.output.records",
        ShuffleRecords = "shuffle.records",
        ShuffleBytes = "shuffle.bytes",
        Spills = "spills",
        SpillBytes = "spill.bytes",
        ReduceInputKeys = "reduce.input.keys",
        ReduceInputRecords = "reduce.input.records",
        OutputRecords = "output.records",
        OutputBytes = "output.bytes",
        BadRows = "rows.bad",
        MissingRows = "rows.missing",
    }
}

/// A sum of floats at twice their precision, so that the order of the terms, and with it the
/// size of the splits, almost never shows in the rounded result.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct PreciseSum {
    pub high: f64,
    pub low: f64,
}

impl Tally {
    pub fn count(&mut self, name: &str, by: i64) -> Result<()> {
        let counter = entry(&mut self.counters, "counters", name)?;
        let overflow = || Failure::job(format!("counter `{name}` does not fit in 64 bits"));
        *counter = counter.checked_add(by).ok_or_else(overflow)?;
        Ok(())
    }

    pub fn add(&mut self, name: &str, by: PreciseSum) -> Result<()> {
        entry(&mut self.totals, "totals", name)?.merge(by);
        Ok(())
    }

    /// A key has to have more records than this to be among the heavy ones.
    pub fn heavy_threshold(&self) -> u64 {
        self.heavy_keys.get(HEAVY_KEYS - 1).map_or(1, |&(_, records)| records)
    }

    pub fn weigh_key(&mut self, printed: &[u8], records: u64) {
        let rank = self.heavy_keys.partition_point(|&(_, other)| other >= records);
        self.heavy_keys
            .insert(rank, (printed[..printed.len().min(HEAVY_KEY_BYTES)].into(), records));
        self.heavy_keys.truncate(HEAVY_KEYS);
    }

    /// The job's own counter of this name, or else the host's.
    pub fn counter(&self, name: &str) -> i64 {
        let built_in = || name.parse().map_or(0, |counter: BuiltIn| self[counter] as i64);
        self.counters.get(name).copied().unwrap_or_else(built_in)
    }

    pub fn total(&self, name: &str) -> f64 {
        self.totals.get(name).map_or(0.0, |sum| sum.value())
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        BuiltIn::ALL.iter().for_each(|&counter| self[counter] += other[counter]);
        other.heavy_keys.iter().for_each(|(key, records)| self.weigh_key(key, *records));
        other.counters.iter().try_for_each(|(name, &by)| self.count(name, by))?;
        other.totals.iter().try_for_each(|(name, &by)| self.add(name, by))
    }
}

fn entry<'a, T: Default>(
    map: &'a mut BTreeMap<String, T>,
    what: &str,
    name: &str,
) -> Result<&'a mut T> {
    if !map.contains_key(name) {
        check_name("a counter or total", name)?;
        if map.len() == limits::COUNTERS {
            return Err(Failure::job(format!("more than {} {what}", limits::COUNTERS))
                .hint("to count that many things, emit them as keys"));
        }
        map.insert(name.into(), T::default());
    }
    Ok(map.get_mut(name).expect("it was there or has been inserted"))
}

impl std::ops::Index<BuiltIn> for Tally {
    type Output = u64;

    fn index(&self, counter: BuiltIn) -> &u64 {
        &self.built_in[counter as usize]
    }
}

impl std::ops::IndexMut<BuiltIn> for Tally {
    fn index_mut(&mut self, counter: BuiltIn) -> &mut u64 {
        &mut self.built_in[counter as usize]
    }
}

impl PreciseSum {
    /// Knuth's two-sum: `low` collects exactly what rounding drops from `high`.
    #[inline]
    pub fn merge(&mut self, other: Self) {
        let sum = self.high + other.high;
        let added = sum - self.high;
        self.low += (self.high - (sum - added)) + (other.high - added) + other.low;
        self.high = sum;
    }

    pub fn value(self) -> f64 {
        // Once `high` is infinite, `low` is NaN.
        if self.high.is_finite() { self.high + self.low } else { self.high }
    }
}

impl From<f64> for PreciseSum {
    #[inline]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(terms: &[f64]) -> f64 {
        let mut sum = PreciseSum::default();
        terms.iter().for_each(|&term| sum.merge(term.into()));
        sum.value()
    }

    #[test]
    fn small_terms_survive_large_ones() {
        assert_eq!(sum(&[1e16, 1.0, 1.0, -1e16]), 2.0);
        assert_eq!(sum(&[0.1; 10]), 1.0);
        assert_eq!(sum(&[1.0, f64::INFINITY, 1.0]), f64::INFINITY);
    }

    #[test]
    fn a_counter_does_not_wrap() {
        let mut tally = Tally::default();
        tally.count("n", i64::MAX).unwrap();
        assert!(tally.count("n", 1).is_err());
    }
}
