//! Where closures emit their rows.

use crate::batch::Cursor;
use crate::buffer::Buffer;
use crate::host::{Batch, task};
use crate::{Emit, Fields, Outcome, Result};
use std::marker::PhantomData;
use std::rc::Rc;

const FLUSH_SIZE: usize = 256 << 10;

/// Takes the rows that a mapper, combiner or reducer emits.
pub struct Out<K, V> {
    pub(super) sink: Sink,
    types: PhantomData<fn(K, V)>,
}

impl<K: Fields, V: Fields> Out<K, V> {
    /// Emits a row. Either part may be borrowed, and either may be `()`.
    #[inline(always)]
    pub fn emit(&mut self, key: impl Emit<Owned = K>, value: impl Emit<Owned = V>) {
        (key, value).write(&mut self.sink.buffer);
        if self.sink.buffer.size() >= FLUSH_SIZE {
            self.sink.flush();
        }
    }

    /// Lends an `Out` to `body`, and flushes it afterwards.
    pub(crate) fn with<R: Outcome>(
        partitioner: Option<Partitioner>,
        body: impl FnOnce(&mut Self) -> R,
    ) -> Result<()> {
        let sink = Sink::new(K::WIDTH + V::WIDTH, partitioner);
        let mut out = Self { sink, types: PhantomData };
        body(&mut out).into_result()?;
        out.sink.flush();
        Ok(())
    }
}

/// Picks the reducer of a row.
pub type Partitioner = Box<dyn FnMut(Cursor) -> i64>;

/// An [`Out`] without its types.
pub struct Sink {
    pub(super) buffer: Buffer,
    width: usize,
    partitioner: Option<Partitioner>,
}

impl Sink {
    pub fn new(width: usize, partitioner: Option<Partitioner>) -> Self {
        Self { buffer: Buffer::default(), width, partitioner }
    }

    /// Takes the task's next input, so that fields that lie in it are cheap to emit.
    pub(super) fn share(&mut self, input: Batch) -> Rc<Batch> {
        let input = Rc::new(input);
        self.buffer.share(&input);
        input
    }

    #[cold]
    pub(super) fn flush(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        let mut width = self.width;
        if let Some(partitioner) = &mut self.partitioner {
            self.buffer.lead_rows(width, partitioner);
            width += 1;
        }
        task::emit(None, self.buffer.as_batch(width));
        self.buffer.clear();
    }
}
