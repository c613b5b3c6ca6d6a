//! One step's output, shipped whole to the tasks of later steps.

use super::Data;
use super::draft::{Step, next_number};
use crate::fields::read_owned_row;
use crate::host::{self, plan, task};
use crate::{Fields, OwnedRow};
use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};

/// A dataset as a collection in each task's memory, loaded when a closure first dereferences it.
/// `main` itself cannot: it has [`Data::collect`].
///
/// The rows are shipped to every step that is sealed while a clone of this is alive.
pub struct Broadcast<C> {
    side: Rc<Side>,
    loaded: Rc<OnceCell<C>>,
    load: fn(&str) -> C,
}

struct Side {
    name: String,
    source: Rc<Step>,
}

impl<K: Fields, V: Fields> Data<K, V> {
    /// Makes these rows available to the closures of later steps, as a `HashMap`, a `Vec` or any
    /// other collection.
    pub fn broadcast<C: FromIterator<OwnedRow<K, V>>>(&self) -> Broadcast<C> {
        let side = Rc::new(Side { source: self.seal(), name: format!("side-{}", next_number()) });
        SIDES.with_borrow_mut(|sides| sides.push(Rc::downgrade(&side)));
        Broadcast { side, loaded: Rc::default(), load: load::<K, V, C> }
    }
}

impl<C> Deref for Broadcast<C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        self.loaded.get_or_init(|| (self.load)(&self.side.name))
    }
}

impl<C> Clone for Broadcast<C> {
    fn clone(&self) -> Self {
        Self { side: self.side.clone(), loaded: self.loaded.clone(), load: self.load }
    }
}

/// A closure's captures cannot be seen, so `step` gets every broadcast that it could hold.
pub fn declare_live(step: &plan::Step) {
    SIDES.with_borrow_mut(|sides| {
        sides.retain(|side| side.strong_count() > 0);
        for side in sides.iter().filter_map(Weak::upgrade) {
            step.side(&side.name, &side.source.handle);
        }
    });
}

fn load<K: Fields, V: Fields, C: FromIterator<OwnedRow<K, V>>>(name: &str) -> C {
    let batches = std::iter::from_fn(|| task::next_side(name)).fuse();
    let rows = batches.flat_map(|batch| {
        (0..batch.rows())
            .map(move |row| read_owned_row::<K, V>(batch.row(row, K::WIDTH + V::WIDTH)))
    });
    rows.map(|row| row.unwrap_or_else(|error| host::fail(error))).collect()
}

thread_local! {
    static SIDES: RefCell<Vec<Weak<Side>>> = const { RefCell::new(Vec::new()) };
}
