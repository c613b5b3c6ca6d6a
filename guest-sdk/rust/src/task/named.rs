//! Named outputs: rows that bypass the shuffle and go to a subfolder of the result.

use super::counters::update;
use crate::buffer::Buffer;
use crate::host::task;
use crate::{Emit, Fields};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::marker::PhantomData;
use std::rc::Rc;

/// All outputs share this budget, so that memory does not grow with the number of names.
const FLUSH_SIZE: usize = 1 << 20;

/// A subfolder of the result that any mapper or reducer may emit to.
pub struct Output<K, V> {
    name: Rc<str>,
    types: PhantomData<fn(K, V)>,
}

impl<K: Fields, V: Fields> Output<K, V> {
    /// Emits a row to this output.
    pub fn emit(&self, key: impl Emit<Owned = K>, value: impl Emit<Owned = V>) {
        emit(&self.name, (key, value));
    }

    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), types: PhantomData }
    }
}

impl<K, V> Clone for Output<K, V> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), types: PhantomData }
    }
}

/// Subfolders of the result whose names are chosen at run time, such as one for each day.
pub struct Folders<K, V>(pub(crate) Output<K, V>);

impl<K: Fields, V: Fields> Folders<K, V> {
    /// Emits a row to the subfolder `folder`.
    pub fn emit(
        &self,
        folder: impl Display,
        key: impl Emit<Owned = K>,
        value: impl Emit<Owned = V>,
    ) {
        emit(&format!("{}/{folder}", self.0.name), (key, value));
    }
}

impl<K, V> Clone for Folders<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

pub(super) fn flush() {
    for (name, (width, buffer)) in PENDING.take().outputs {
        task::emit(Some(&name), buffer.as_batch(width));
    }
}

pub(super) fn discard() -> bool {
    !PENDING.take().outputs.is_empty()
}

fn emit<R: Emit>(name: &str, row: R) {
    let size = PENDING.with_borrow_mut(|Pending { outputs, size }| {
        update(outputs, name, |(width, buffer)| {
            if buffer.is_empty() {
                *width = R::Owned::WIDTH;
                *size += name.len() + size_of::<Buffer>();
            }
            *size -= buffer.size();
            row.write(buffer);
            *size += buffer.size();
        });
        *size
    });
    if size >= FLUSH_SIZE {
        flush();
    }
}

#[derive(Default)]
struct Pending {
    /// The width and the rows of each output.
    outputs: BTreeMap<String, (usize, Buffer)>,
    size: usize,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
}
