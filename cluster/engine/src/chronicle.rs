//! Writes a job's history as it happens.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use mr_model::{Attempt, Fate, History, Stage, Timestamp, limits};
use mr_plan::{Failure, Result, Tally};

use crate::{Observer, Sign};

pub struct Chronicle {
    history: Mutex<History>,
    /// How much the job's reports make this process keep.
    kept: Mutex<usize>,
    pub(crate) observer: Arc<dyn Observer>,
}

/// Follows one attempt.
pub struct Watch {
    /// How long it may go without progress.
    pub timeout: Duration,
    chronicle: Arc<Chronicle>,
    started: Instant,
    /// Its stage, and how many of that stage's bytes are its own.
    share: Option<(usize, u64)>,
    counted: u64,
    /// Its place in the history.
    pub(crate) entry: Option<usize>,
}

impl Chronicle {
    pub fn new(observer: Arc<dyn Observer>) -> Arc<Self> {
        Arc::new(Self { history: Mutex::default(), kept: Mutex::default(), observer })
    }

    /// Hold it only briefly.
    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().expect("nothing panics while it holds the history")
    }

    /// The bytes count until they are released, even if that fails.
    pub(crate) fn keep(&self, bytes: usize) -> Result<()> {
        let mut kept = self.kept.lock().expect("adding does not panic");
        *kept += bytes;
        if *kept > mr_plan::limits::KEPT_BYTES { Err(Failure::keeps_too_much()) } else { Ok(()) }
    }

    pub(crate) fn release(&self, bytes: usize) {
        *self.kept.lock().expect("adding does not panic") -= bytes;
    }

    pub(crate) fn add_stage(&self, stage: Stage) -> usize {
        let stages = &mut self.history().stages;
        stages.push(stage);
        stages.len() - 1
    }

    /// Only the attempts of maps and reducers, with their bytes, go into the history.
    pub(crate) fn watch(self: &Arc<Self>, timeout: Duration, of: Option<(Attempt, u64)>) -> Watch {
        let attempts = &mut self.history().attempts;
        let kept = of.filter(|_| attempts.len() < limits::ATTEMPTS_IN_HISTORY);
        let entry = kept.map(|_| attempts.len());
        attempts.extend(kept.map(|(attempt, _)| attempt));
        let share = of.map(|(attempt, bytes)| (attempt.stage, bytes));
        Watch {
            timeout,
            chronicle: self.clone(),
            started: Instant::now(),
            share,
            counted: 0,
            entry,
        }
    }

    /// Takes note of a step that has finished.
    pub(crate) fn count(&self, tally: &Tally) {
        let mut history = self.history();
        for (name, &value) in &tally.counters {
            let counters = &mut history.counters;
            if counters.len() < mr_plan::limits::COUNTERS || counters.contains_key(name) {
                let sum = counters.entry(name.clone()).or_default();
                *sum = sum.saturating_add(value);
            }
        }
        let printed =
            |(key, records): &(Vec<u8>, u64)| (String::from_utf8_lossy(key).into(), *records);
        history.heavy_keys.extend(tally.heavy_keys.iter().map(printed));
        history.heavy_keys.sort_by_key(|&(_, records)| std::cmp::Reverse(records));
        // The steps of a loop have the same ones.
        let mut listed = HashSet::new();
        history.heavy_keys.retain(|(key, _)| listed.insert(key.clone()));
        history.heavy_keys.truncate(limits::HEAVY_KEYS);
    }

    pub(crate) fn set_fate(&self, entry: Option<usize>, fate: Fate) {
        entry.inspect(|&entry| self.history().attempts[entry].fate = fate);
    }
}

impl Watch {
    pub fn take(&mut self, sign: Sign) {
        match sign {
            Sign::Progress(bytes) => {
                let Some((stage, share)) = self.share else { return };
                let before = std::mem::replace(&mut self.counted, bytes.min(share));
                let done = &mut self.chronicle.history().stages[stage].bytes_done;
                *done = *done + self.counted - before;
            }
            Sign::Log(text) => self.chronicle.observer.log(&text),
            Sign::Moved(traffic) => {
                let mut history = self.chronicle.history();
                history.traffic += traffic;
                self.entry.inspect(|&entry| history.attempts[entry].traffic += traffic);
            }
        }
    }

    /// Reports the time since the last call, so that a long task is charged as it goes.
    pub fn charge(&mut self) {
        let started = std::mem::replace(&mut self.started, Instant::now());
        self.chronicle.observer.spent(self.started - started);
    }
}

/// What an attempt did counts only once it is accepted.
impl Drop for Watch {
    fn drop(&mut self) {
        self.take(Sign::Progress(0));
        self.charge();
        if let Some(entry) = self.entry {
            let attempt = &mut self.chronicle.history().attempts[entry];
            attempt.milliseconds = Timestamp::now().since(attempt.started).as_millis() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Nobody;

    impl Observer for Nobody {
        fn log(&self, _: &str) {}
    }

    #[test]
    fn a_key_that_is_heavy_in_several_steps_is_listed_once() {
        let chronicle = Chronicle::new(Arc::new(Nobody));
        for records in [70, 90, 80] {
            let mut tally = Tally::default();
            tally.weigh_key(b"hub", records);
            chronicle.count(&tally);
        }
        assert_eq!(chronicle.history().heavy_keys, [("hub".into(), 90)]);
    }

    #[test]
    fn counters_that_are_known_go_on_adding_up_in_a_full_history() {
        let (chronicle, most) = (Chronicle::new(Arc::new(Nobody)), mr_plan::limits::COUNTERS);
        for names in [0..most, 0..most, most..most + 1] {
            let mut tally = Tally::default();
            names.for_each(|name| tally.count(&name.to_string(), 1).unwrap());
            chronicle.count(&tally);
        }
        assert_eq!(Vec::from_iter(chronicle.history().counters.values().copied()), vec![2; most]);
    }
}
