//! Counters and totals, kept in the guest until the task ends.

use crate::host::task;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Adds to a counter, which the job's summary shows and
/// [`Data::counter`](crate::Data::counter) reads.
pub fn count(counter: &str, by: i64) {
    COUNTERS.with_borrow_mut(|counters| {
        update(counters, counter, |sum| {
            *sum = sum.checked_add(by).unwrap_or_else(|| panic!("counter {counter} overflowed"));
        });
    });
}

/// Adds to a total, which [`Data::total`](crate::Data::total) reads. It is summed at twice the
/// precision of an `f64`, so that rounding does not show how the input was split.
pub fn add(total: &str, by: f64) {
    TOTALS.with_borrow_mut(|totals| update(totals, total, |sum| sum.add(by)));
}

pub(super) fn flush() {
    for (name, sum) in COUNTERS.take() {
        task::count(&name, sum);
    }
    for (name, sum) in TOTALS.take() {
        task::add(&name, sum.high);
        if sum.high.is_finite() {
            task::add(&name, sum.low);
        }
    }
}

pub(super) fn discard() -> bool {
    COUNTERS.take().len() + TOTALS.take().len() > 0
}

/// Changes the entry for `name`, and allocates only if it is new.
pub(super) fn update<T: Default>(
    entries: &mut BTreeMap<String, T>,
    name: &str,
    change: impl FnOnce(&mut T),
) {
    match entries.get_mut(name) {
        Some(entry) => change(entry),
        None => change(entries.entry(name.to_owned()).or_default()),
    }
}

#[derive(Default)]
struct Total {
    high: f64,
    /// What rounding has dropped from `high`.
    low: f64,
}

impl Total {
    /// Knuth's two-sum.
    fn add(&mut self, term: f64) {
        let sum = self.high + term;
        let kept = sum - self.high;
        self.low += (self.high - (sum - kept)) + (term - kept);
        self.high = sum;
    }
}

thread_local! {
    static COUNTERS: RefCell<BTreeMap<String, i64>> = const { RefCell::new(BTreeMap::new()) };
    static TOTALS: RefCell<BTreeMap<String, Total>> = const { RefCell::new(BTreeMap::new()) };
}
