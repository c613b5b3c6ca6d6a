//! What follows the mappers in a step: partitioning, sorting, folding and reducing.

use super::Data;
use super::draft::{Closure, Draft, Folding, Partitioning};
use super::folds::{Count, Fold, Sum};
use crate::batch::Cursor;
use crate::fields::Layout;
use crate::task::{Sink, pass_through};
use crate::{Fields, Groups, Out, Outcome, Result, Values, host};

impl<K: Fields, V: Fields> Data<K, V> {
    /// Folds each key's values into one. The host does it natively, which is much quicker than a
    /// combiner. A tuple of [folds](super::folds) gives a tuple of results.
    pub fn aggregate<F: Fold<V>>(self, folds: F) -> Data<K, F::Output> {
        Data::new(self.fold(Folding::Aggregate(folds.names(0))))
    }

    /// How many rows each key has.
    pub fn count(self) -> Data<K, i64> {
        self.aggregate(Count)
    }

    /// The sum of each key's values.
    pub fn sum(self) -> Self
    where
        Sum: Fold<V, Output = V>,
    {
        self.aggregate(Sum)
    }

    /// Each key once, without its values.
    pub fn distinct(self) -> Data<K, ()> {
        Data::new(self.fold(Folding::Aggregate(Vec::new())))
    }

    /// Shrinks some of a key's values before they are shuffled. `combiner` runs any number of
    /// times, zero included, and must emit the key that it was given.
    pub fn combine<R: Outcome>(
        self,
        combiner: impl FnMut(K::View<'_>, Values<'_, V>, &mut Out<K, V>) -> R + 'static,
    ) -> Self {
        let combiner = reducing(|groups: Groups<K, V>, out| groups.each(out, combiner));
        Self::new(self.fold(Folding::Combine(combiner)))
    }

    /// Calls `reducer` for each key with all its values. If it returns an error, the job fails.
    pub fn reduce<K2: Fields, V2: Fields, R: Outcome>(
        self,
        reducer: impl FnMut(K::View<'_>, Values<'_, V>, &mut Out<K2, V2>) -> R + 'static,
    ) -> Data<K2, V2> {
        self.reduce_task(|groups, out| groups.each(out, reducer))
    }

    /// Calls `task` once in each reduce task, so that it can set up, keep state between keys and
    /// clean up.
    pub fn reduce_task<K2: Fields, V2: Fields>(
        self,
        task: impl FnOnce(Groups<K, V>, &mut Out<K2, V2>) -> Result<()> + 'static,
    ) -> Data<K2, V2> {
        let mut draft = self.into_draft(is_unreduced);
        draft.reducer = Some((reducing(task), Layout::of::<K2, V2>()));
        Data::new(draft)
    }

    /// Sets the number of reducers, unless the user does.
    pub fn reducers(self, count: u32) -> Self {
        self.set("reducers", count)
    }

    /// Puts the keys in order across all reducers, not only within each.
    pub fn sorted(self) -> Self {
        self.partition(Partitioning::Range)
    }

    /// Puts each key's values in order. Otherwise they come in the order of the input.
    pub fn sort_values(self) -> Self {
        Self::new(self.into_draft(is_unreduced)).set("sort-values", true)
    }

    /// Sends each key to the reducer that `choose` picks, modulo the number of reducers.
    pub fn partition_with(
        self,
        reducers: u32,
        mut choose: impl FnMut(K::View<'_>) -> i64 + 'static,
    ) -> Self {
        let mut draft = self.into_draft(|draft| is_unpartitioned(draft) && !draft.has_given_rows());
        let partitioner = move |mut row: Cursor| {
            choose(K::read(&mut row).unwrap_or_else(|error| host::fail(error)))
        };
        draft.partitioning = Some(Partitioning::Index(Box::new(partitioner)));
        // The partitioner runs in the guest, so no rows may pass through in the host.
        let width = draft.emits.width();
        let identity = Closure::new(move |partitioner| {
            pass_through(Sink::new(width, partitioner));
            Ok(())
        });
        Self::new(draft.with_mapper(identity)).reducers(reducers)
    }

    fn fold(self, folding: Folding) -> Draft {
        Draft { folding: Some(folding), ..self.into_draft(Draft::is_ungrouped) }
    }

    fn partition(self, partitioning: Partitioning) -> Self {
        Self::new(Draft { partitioning: Some(partitioning), ..self.into_draft(is_unpartitioned) })
    }
}

impl<A: Fields, B: Fields, V: Fields> Data<(A, B), V> {
    /// Groups by the first part of the key. The second part leads each value, and sorts them.
    pub fn secondary_sort(self) -> Data<A, (B, V)> {
        // Other partitionings were chosen for the whole key.
        let draft = self.into_draft(|draft| {
            draft.is_ungrouped() && matches!(draft.partitioning, None | Some(Partitioning::Range))
        });
        Data::new(Draft { emits: Layout::of::<A, (B, V)>(), ..draft }).sort_values()
    }

    /// Sends all keys with the same first part to one reducer, which gets them in order.
    pub fn partition_by_prefix(self) -> Self {
        self.partition(Partitioning::Prefix { fields: A::WIDTH })
    }
}

fn reducing<K: Fields, V: Fields, K2: Fields, V2: Fields>(
    task: impl FnOnce(Groups<K, V>, &mut Out<K2, V2>) -> Result<()> + 'static,
) -> Closure {
    Closure::new(|_| Out::with(None, |out| task(Groups::new(), out)))
}

fn is_unreduced(draft: &Draft) -> bool {
    draft.reducer.is_none()
}

fn is_unpartitioned(draft: &Draft) -> bool {
    is_unreduced(draft) && draft.partitioning.is_none()
}
