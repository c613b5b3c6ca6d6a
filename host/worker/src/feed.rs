//! What a mapper or reducer is handed, with its bad rows, and a way to hand it out more slowly.

use std::ops::Range;

use mr_plan::{Activity, BuiltIn, Failure, Kind, Origin, Reject, Result, Tally, limits};
use mr_records::{Batch, Groups, activity::doing, print_row};
use mr_shuffle::Grouper;

use crate::input::Input;

/// A mapper's rows.
pub struct RowFeed {
    pub input: Input,
    pub tally: Tally,
    pub rejects: Rejects,
    /// The rows of the input's batch that the guest has.
    shown: Range<usize>,
    pace: Pace,
}

/// A reducer's keys.
pub struct GroupFeed {
    pub grouper: Grouper,
    key_kinds: Vec<Kind>,
    /// What the guest has.
    shown: Groups,
    pace: Pace,
}

/// To find the row that a guest failed on, it is run again: at full speed up to the batch it
/// failed in, and through that batch one row at a time.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// Rows or keys handed out, the latest ones included.
    handed_out: u64,
    /// Which of them go one at a time. After those there is nothing.
    slow: Option<(u64, u64)>,
    has_ended: bool,
}

/// What a guest had in hand.
pub enum Suspect {
    Nothing,
    One {
        origin: Option<Origin>,
        row: Vec<u8>,
    },
    /// It takes a rerun at this pace to tell which.
    Several(Pace),
}

pub struct Rejects {
    pub kept: Vec<Reject>,
    /// `None` if they are not the task's concern.
    allowed: Option<u64>,
    bytes: usize,
}

impl RowFeed {
    pub fn new(input: Input, pace: Pace, allowed: Option<u64>) -> Self {
        let rejects = Rejects { kept: Vec::new(), allowed, bytes: 0 };
        Self { input, tally: Tally::default(), rejects, shown: 0..0, pace }
    }

    /// Moves the input to its next batch that has rows. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while doing(Activity::Parsing, || self.input.advance())? {
            let (rejects, missing) = self.input.take_left_out();
            self.tally[BuiltIn::MapInputRecords] += self.input.rows().len() as u64;
            self.tally[BuiltIn::MissingRows] += missing;
            rejects.into_iter().try_for_each(|reject| self.rejects.push(reject))?;
            if !self.input.rows().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut start = std::mem::take(&mut self.shown).end;
        let most = self.pace.most();
        if most > 0 && start == self.input.rows().len() {
            start = 0;
            self.advance()?;
        }
        let rows = self.input.rows();
        self.shown = start..start + most.min(rows.len() - start);
        self.pace.count(self.shown.len());
        Ok(match self.shown.len() {
            0 => None,
            all if all == rows.len() => Some(self.input.batch().clone()),
            _ => {
                let mut single = Batch::new(self.input.batch().width);
                single.push_row(rows.row(start));
                Some(single)
            }
        })
    }

    pub fn origin(&self, row: usize) -> Result<Option<Origin>> {
        if row >= self.shown.len() {
            return Err(Failure::job(format!(
                "the job named row {row} of a batch of {}",
                self.shown.len()
            )));
        }
        Ok(self.input.origin(self.shown.start + row))
    }

    pub fn reject(&mut self, row: usize, reason: String) -> Result<()> {
        let reject = Reject { origin: self.origin(row)?, reason, hint: None, row: self.print(row) };
        self.rejects.push(reject)
    }

    pub fn has_ended(&self) -> bool {
        self.pace.has_ended
    }

    pub fn suspect(&self) -> Suspect {
        self.pace.suspect(self.shown.len(), || (self.input.origin(self.shown.start), self.print(0)))
    }

    fn print(&self, row: usize) -> Vec<u8> {
        print_row(&self.input.kinds(), self.input.rows().row(self.shown.start + row))
    }
}

impl GroupFeed {
    pub fn new(grouper: Grouper, key_kinds: Vec<Kind>, pace: Pace) -> Self {
        Self { grouper, key_kinds, shown: Groups::default(), pace }
    }

    pub fn next_groups(&mut self) -> Result<Option<Groups>> {
        let most = self.pace.most();
        self.shown.clear();
        let has_more = most > 0
            && doing(Activity::Shuffle, || self.grouper.next_groups(&mut self.shown, most))?;
        self.pace.count(self.shown.sizes.len());
        Ok(has_more.then(|| self.shown.clone()))
    }

    pub fn has_ended(&self) -> bool {
        self.pace.has_ended
    }

    pub fn suspect(&self) -> Suspect {
        let keys = self.shown.keys.view();
        self.pace.suspect(keys.len(), || (None, print_row(&self.key_kinds, keys.row(0))))
    }
}

impl Pace {
    /// How many rows or keys may be handed out next.
    fn most(self) -> usize {
        match self.slow {
            Some((_, end)) if self.handed_out >= end => 0,
            Some((start, _)) if self.handed_out >= start => 1,
            _ => usize::MAX,
        }
    }

    fn count(&mut self, shown: usize) {
        self.handed_out += shown as u64;
        self.has_ended = shown == 0;
    }

    fn suspect(self, shown: usize, only: impl FnOnce() -> (Option<Origin>, Vec<u8>)) -> Suspect {
        match shown as u64 {
            0 => Suspect::Nothing,
            1 => {
                let (origin, row) = only();
                Suspect::One { origin, row }
            }
            shown => Suspect::Several(Self {
                slow: Some((self.handed_out - shown, self.handed_out)),
                ..Self::default()
            }),
        }
    }
}

impl Rejects {
    fn push(&mut self, reject: Reject) -> Result<()> {
        let Some(allowed) = self.allowed else { return Ok(()) };
        if self.kept.len() as u64 >= allowed {
            return Err(reject.one_too_many(allowed));
        }
        self.bytes += reject.bytes();
        if self.bytes > limits::KEPT_BYTES {
            return Err(Failure::keeps_too_much());
        }
        self.kept.push(reject);
        Ok(())
    }
}
