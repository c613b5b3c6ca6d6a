//! Where a task's time went.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    Other,
    Guest,
    Parsing,
    Shuffle,
    Printing,
    Io,
}

/// Empty unless the job is profiled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    /// By activity and, for the guest, by its stack with the outermost frame first.
    pub times: BTreeMap<(Activity, Vec<String>), Duration>,
}

impl Activity {
    pub const ALL: [Self; 6] =
        [Self::Other, Self::Guest, Self::Parsing, Self::Shuffle, Self::Printing, Self::Io];

    pub fn name(self) -> &'static str {
        ["other", "guest", "parsing", "shuffle", "printing", "I/O"][self as usize]
    }
}

impl Profile {
    /// Past this many, a new stack counts only towards its activity.
    const STACKS: usize = 10_000;

    pub fn add(&mut self, activity: Activity, stack: Vec<String>, time: Duration) {
        let mut key = (activity, stack);
        if self.times.len() >= Self::STACKS && !self.times.contains_key(&key) {
            key.1.clear();
        }
        let sum = self.times.entry(key).or_default();
        *sum = sum.saturating_add(time);
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        const PER_ITEM: usize = 64;
        let names = self.times.keys().flat_map(|(_, stack)| stack);
        PER_ITEM * self.times.len() + names.map(|name| PER_ITEM + name.len()).sum::<usize>()
    }
}
