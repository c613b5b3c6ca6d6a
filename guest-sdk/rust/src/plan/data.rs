//! Datasets, and the mappers that lead from one to the next.

use super::draft::{Closure, Draft, Source, Step};
use crate::fields::Layout;
use crate::{BString, Fields, Out, Outcome, Row, Rows, Text};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

/// Rows with keys of type `K` and values of type `V`.
///
/// A step maps, then combines or aggregates, then reduces. A method that takes `self` extends the
/// step that makes these rows where that order allows, and otherwise starts a new step. A clone
/// shares the rows, which are freed when the last clone is dropped.
#[must_use = "nothing runs until the data is published, asked for, mapped or `run`"]
pub struct Data<K, V> {
    state: Rc<RefCell<State>>,
    pub(super) columns: Vec<String>,
    types: PhantomData<fn() -> (K, V)>,
}

/// One of the two is set.
struct State {
    draft: Option<Draft>,
    sealed: Option<Rc<Step>>,
}

impl<K: Fields, V: Fields> Data<K, V> {
    /// Starts a step that calls `mapper` for each row. If it returns an error, that row is a bad
    /// row, and the job fails once there are more than `--max-bad-rows`.
    pub fn map<K2: Fields, V2: Fields, R: Outcome>(
        &self,
        mapper: impl FnMut(Row<'_, K, V>, &mut Out<K2, V2>) -> R + 'static,
    ) -> Data<K2, V2> {
        self.map_task(|rows, out| rows.each(out, mapper))
    }

    /// Starts a step that calls `task` once in each map task, so that it can set up, keep state
    /// between rows and clean up. If it returns an error, the job fails.
    pub fn map_task<K2: Fields, V2: Fields, R: Outcome>(
        &self,
        task: impl FnOnce(Rows<K, V>, &mut Out<K2, V2>) -> R + 'static,
    ) -> Data<K2, V2> {
        Data::mapping(self.sources(), |out| task(Rows::new(), out))
    }

    /// Starts a step that emits nothing of its own: it counts, or writes named outputs.
    /// The data that it returns has no rows.
    pub fn for_each<R: Outcome>(
        &self,
        mut visit: impl FnMut(Row<'_, K, V>) -> R + 'static,
    ) -> Data<BString, ()> {
        self.map(move |row, _| visit(row))
    }

    /// The rows of both. Unless values are sorted, those of `self` reach a reducer first.
    pub fn union(self, other: Self) -> Self {
        let mut draft = self.into_draft(Draft::only_maps);
        let other = other.into_draft(Draft::only_maps);
        draft.sources.extend(other.sources);
        draft.mappers.extend(other.mappers);
        Self::new(draft)
    }

    /// Names the step, for progress reports and for `--set STEP.NAME=VALUE`.
    pub fn name(self, name: &str) -> Self {
        self.set("name", name)
    }

    /// Sets what `--set` sets, such as `split-size` or `output-format`. The user's flags win.
    pub fn set(self, setting: &str, value: impl ToString) -> Self {
        let columns = self.columns.clone();
        let mut draft = self.into_draft(|_| true);
        draft.settings.push((setting.to_owned(), value.to_string()));
        Self { columns, ..Self::new(draft) }
    }

    pub(super) fn new(draft: Draft) -> Self {
        let state = Rc::new(RefCell::new(State { draft: Some(draft), sealed: None }));
        Self { state, columns: Vec::new(), types: PhantomData }
    }

    pub(super) fn passing(source: Source) -> Self {
        Self::new(Draft::new(Layout::of::<K, V>(), [source]))
    }

    pub(super) fn mapping<R: Outcome>(
        sources: Vec<Source>,
        task: impl FnOnce(&mut Out<K, V>) -> R + 'static,
    ) -> Self {
        let mapper = Closure::new(|partitioner| Out::with(partitioner, task));
        Self::new(Draft::new(Layout::of::<K, V>(), sources).with_mapper(mapper))
    }

    /// The draft of these rows if no clone shares it and it `can_grow`; otherwise a new one.
    pub(super) fn into_draft(self, can_grow: impl FnOnce(&Draft) -> bool) -> Draft {
        let unshared = Rc::strong_count(&self.state) == 1;
        let own = self.state.borrow_mut().draft.take_if(|draft| unshared && can_grow(draft));
        own.unwrap_or_else(|| Draft::new(Layout::of::<K, V>(), self.sources()))
    }

    pub(super) fn seal(&self) -> Rc<Step> {
        let State { draft, sealed } = &mut *self.state.borrow_mut();
        let seal = || Rc::new(draft.take().expect("unsealed data has a draft").seal());
        sealed.get_or_insert_with(seal).clone()
    }

    /// What a new step reads to get these rows.
    fn sources(&self) -> Vec<Source> {
        let bare = self.state.borrow().draft.as_ref().and_then(Draft::bare_sources);
        bare.unwrap_or_else(|| vec![Source::Step(self.seal())])
    }
}

impl Data<BString, ()> {
    /// Like [`map`](Self::map), but first searches many lines at once with `find`, and skips those
    /// where it finds nothing. See [`Rows::each_found`].
    pub fn map_found<K: Fields, V: Fields, R: Outcome>(
        &self,
        find: impl FnMut(&[u8]) -> Option<Range<usize>> + 'static,
        mapper: impl FnMut(Text<'_>, &mut Out<K, V>) -> R + 'static,
    ) -> Data<K, V> {
        self.map_task(|lines, out| lines.each_found(out, find, mapper))
    }
}

impl<K, V> Clone for Data<K, V> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), columns: self.columns.clone(), types: PhantomData }
    }
}
