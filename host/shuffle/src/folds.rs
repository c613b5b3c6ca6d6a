//! Native aggregates. A key's state is a few words, and all zeros before its first value.

use mr_plan::{Failure, Field, Fold, Kind, Operation, PreciseSum, Result};
use mr_records::{Batch, BatchView, number, varint};

use crate::codec::{from_ordered, to_ordered};

pub struct Folds {
    /// Each with the place of its first word in a state.
    accumulators: Vec<(Accumulator, usize)>,
    results: Vec<Output>,
    words: usize,
    /// The bytes that `Keep` states point into.
    kept: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Accumulator {
    Count,
    /// 128 bits, so that whether a sum overflows does not depend on the order of its terms.
    SumInt(usize),
    /// A [`PreciseSum`].
    SumFloat(usize),
    /// The greatest of the ordered bits xor `flip`; all ones make that the least number.
    Extreme {
        field: usize,
        kind: Kind,
        flip: u64,
    },
    /// The end (plus one, to tell it from nothing) and the length of some bytes in `kept`.
    Keep {
        field: usize,
        operation: Operation,
    },
}

/// A field of the result, from the accumulators with these indexes.
enum Output {
    Plain(usize),
    Mean { sum: usize, count: usize },
}

impl Folds {
    pub fn new(folds: &[Fold], value: &[Field]) -> Self {
        let mut this =
            Self { accumulators: Vec::new(), results: Vec::new(), words: 0, kept: Vec::new() };
        for &fold in folds {
            let Fold::Of(operation, field) = fold else {
                let count = this.need(Accumulator::Count);
                this.results.push(Output::Plain(count));
                continue;
            };
            let kind = value[field].kind;
            let index = this.need(match operation {
                Operation::Sum | Operation::Mean if kind == Kind::Int => Accumulator::SumInt(field),
                Operation::Sum | Operation::Mean => Accumulator::SumFloat(field),
                Operation::Min if kind.is_number() => {
                    Accumulator::Extreme { field, kind, flip: !0 }
                }
                Operation::Max if kind.is_number() => Accumulator::Extreme { field, kind, flip: 0 },
                _ => Accumulator::Keep { field, operation },
            });
            let output = match operation {
                Operation::Mean => {
                    Output::Mean { sum: index, count: this.need(Accumulator::Count) }
                }
                _ => Output::Plain(index),
            };
            this.results.push(output);
        }
        this
    }

    /// The length of a state.
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn width(&self) -> usize {
        self.results.len()
    }

    /// Memory held outside the states.
    pub fn kept_bytes(&self) -> usize {
        self.kept.len()
    }

    /// Call once no state is in use.
    pub fn forget(&mut self) {
        self.kept.clear();
    }

    /// Folds each row into the state that starts at its entry of `starts`.
    /// A row's value starts at field `first_value`.
    #[inline]
    pub fn update(
        &mut self,
        rows: BatchView,
        first_value: usize,
        starts: &[usize],
        states: &mut [u64],
    ) {
        for &(accumulator, at) in &self.accumulators {
            let values = |field: usize| {
                let fields = rows.rows().map(move |row| row.field(first_value + field));
                starts.iter().map(move |start| start + at).zip(fields)
            };
            match accumulator {
                Accumulator::Count => starts.iter().for_each(|start| states[start + at] += 1),
                Accumulator::SumInt(field) => values(field).for_each(|(at, value)| {
                    add_int(&mut states[at..], (number(value) as i64).into());
                }),
                Accumulator::SumFloat(field) => values(field).for_each(|(at, value)| {
                    add_float(&mut states[at..], f64::from_bits(number(value)).into());
                }),
                Accumulator::Extreme { field, kind, flip } => {
                    values(field).for_each(|(at, value)| {
                        states[at] = states[at].max(to_ordered(kind, number(value)) ^ flip);
                    })
                }
                Accumulator::Keep { field, operation } => values(field).for_each(|(at, value)| {
                    keep(&mut states[at..], &mut self.kept, operation, value);
                }),
            }
        }
    }

    /// Appends a state in the form that [`Self::merge`] takes.
    #[inline]
    pub fn save(&self, state: &[u64], out: &mut Vec<u8>) {
        for &(accumulator, at) in &self.accumulators {
            if let Accumulator::Keep { .. } = accumulator {
                let bytes = kept(&state[at..], &self.kept);
                varint::push(out, bytes.len());
                out.extend_from_slice(bytes);
            } else {
                state[at..][..accumulator.words()]
                    .iter()
                    .for_each(|word| out.extend_from_slice(&word.to_le_bytes()));
            }
        }
    }

    /// Folds a saved state, which came later, into `state`.
    #[inline]
    pub fn merge(&mut self, state: &mut [u64], saved: &[u8]) {
        let mut read = 0;
        for &(accumulator, at) in &self.accumulators {
            let mut word = || {
                read += 8;
                number(&saved[read - 8..read])
            };
            let state = &mut state[at..];
            match accumulator {
                Accumulator::Count => state[0] += word(),
                Accumulator::SumInt(_) => add_int(state, int_sum(&[word(), word()])),
                Accumulator::SumFloat(_) => add_float(state, float_sum(&[word(), word()])),
                Accumulator::Extreme { .. } => state[0] = state[0].max(word()),
                Accumulator::Keep { operation, .. } => {
                    let length = varint::read(saved, &mut read).expect("segments are checked");
                    keep(state, &mut self.kept, operation, &saved[read..][..length]);
                    read += length;
                }
            }
        }
    }

    /// Adds a state's results to a batch.
    #[inline]
    pub fn finish(&self, state: &[u64], batch: &mut Batch) -> Result<()> {
        for output in &self.results {
            let (Output::Plain(index) | Output::Mean { sum: index, .. }) = *output;
            let (accumulator, at) = self.accumulators[index];
            let own = &state[at..];
            let bits = match (output, accumulator) {
                (&Output::Mean { count, .. }, _) => {
                    let sum = match accumulator {
                        Accumulator::SumInt(_) => int_sum(own) as f64,
                        _ => float_sum(own).value(),
                    };
                    (sum / state[self.accumulators[count].1] as f64).to_bits()
                }
                (_, Accumulator::Count) => own[0],
                (_, Accumulator::SumInt(_)) => i64::try_from(int_sum(own)).map_err(|_| {
                    Failure::job(format!("the sum {} does not fit in 64 bits", int_sum(own)))
                        .hint("sum the values as floats")
                })? as u64,
                (_, Accumulator::SumFloat(_)) => float_sum(own).value().to_bits(),
                (_, Accumulator::Extreme { kind, flip, .. }) => from_ordered(kind, own[0] ^ flip),
                (_, Accumulator::Keep { .. }) => {
                    batch.push_field(kept(own, &self.kept));
                    continue;
                }
            };
            batch.push_number(bits);
        }
        Ok(())
    }

    /// The index of this accumulator, which folds share.
    fn need(&mut self, wanted: Accumulator) -> usize {
        self.accumulators.iter().position(|&(other, _)| other == wanted).unwrap_or_else(|| {
            self.accumulators.push((wanted, self.words));
            self.words += wanted.words();
            self.accumulators.len() - 1
        })
    }
}

impl Accumulator {
    fn words(self) -> usize {
        match self {
            Self::Count | Self::Extreme { .. } => 1,
            Self::SumInt(_) | Self::SumFloat(_) | Self::Keep { .. } => 2,
        }
    }
}

#[inline]
fn int_sum(state: &[u64]) -> i128 {
    i128::from(state[0]) | i128::from(state[1]) << 64
}

#[inline]
fn add_int(state: &mut [u64], term: i128) {
    let sum = int_sum(state) + term;
    (state[0], state[1]) = (sum as u64, (sum >> 64) as u64);
}

#[inline]
fn float_sum(state: &[u64]) -> PreciseSum {
    PreciseSum { high: f64::from_bits(state[0]), low: f64::from_bits(state[1]) }
}

#[inline]
fn add_float(state: &mut [u64], term: PreciseSum) {
    let mut sum = float_sum(state);
    sum.merge(term);
    (state[0], state[1]) = (sum.high.to_bits(), sum.low.to_bits());
}

fn kept<'a>(state: &[u64], bytes: &'a [u8]) -> &'a [u8] {
    let end = state[0] as usize - 1;
    &bytes[end - state[1] as usize..end]
}

fn keep(state: &mut [u64], bytes: &mut Vec<u8>, operation: Operation, value: &[u8]) {
    let wins = state[0] == 0
        || match operation {
            Operation::Min => value < kept(state, bytes),
            Operation::Max => value > kept(state, bytes),
            _ => false,
        };
    if wins {
        bytes.extend_from_slice(value);
        (state[0], state[1]) = (bytes.len() as u64 + 1, value.len() as u64);
    }
}
