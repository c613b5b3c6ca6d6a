//! The `task` imports.

use std::{any::Any, sync::atomic::Ordering::Relaxed};

use mr_plan::{Failure, Position, Result, Tally, shorten};
use mr_records::{Batch, Groups};
use wasmtime::{
    StoreContextMut,
    component::{ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, WasmList},
};

use crate::{
    bindings::{self, records},
    ending::Stopped,
    state::State,
};

/// The host's side of a running task; `wit/job.wit` documents each call.
pub trait TaskIo: Any + Send {
    fn position(&self) -> Position;
    fn next_batch(&mut self) -> Result<Option<Batch>>;
    fn origin(&mut self, row: usize) -> Result<(String, u64)>;
    fn read_input(&mut self, offset: u64, length: usize) -> Result<Vec<u8>>;
    fn next_groups(&mut self) -> Result<Option<Groups>>;
    fn more_values(&mut self, piece: usize) -> Result<Option<Groups>>;
    fn next_side(&mut self, name: &str) -> Result<Option<Batch>>;
    /// The batch is in the guest's memory, and has not been checked.
    fn emit(
        &mut self,
        output: Option<&str>,
        bytes: &[u8],
        spans: &[u32],
        width: usize,
    ) -> Result<()>;
    fn reject(&mut self, row: usize, reason: String) -> Result<()>;
    fn tally(&mut self) -> &mut Tally;
}

/// A `batch` that is left in the guest's memory.
#[derive(ComponentType, Lift)]
#[component(record)]
struct BorrowedBatch {
    bytes: WasmList<u8>,
    spans: WasmList<u32>,
    width: u32,
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let task = &mut linker.instance(&bindings::interface("task"))?;
    import(task, "position", |state, (): ()| {
        let Position { index, count } = state.task()?.position();
        Ok(((index, count),))
    })?;
    import(task, "seed", |state, (): ()| {
        state.task()?;
        Ok((state.environment.task_seed,))
    })?;
    import(task, "next-batch", |state, (): ()| {
        Ok((state.task()?.next_batch()?.map(records::Batch::from),))
    })?;
    import(task, "origin", |state, (row,): (u32,)| Ok((state.task()?.origin(row as usize)?,)))?;
    import(task, "read-input", |state, (offset, length): (u64, u32)| {
        let length = state.readable(length);
        Ok((state.task()?.read_input(offset, length)?,))
    })?;
    import(task, "next-groups", |state, (): ()| {
        Ok((state.task()?.next_groups()?.map(records::Groups::from),))
    })?;
    import(task, "more-values", |state, (piece,): (u32,)| {
        Ok((state.task()?.more_values(piece as usize)?.map(records::Groups::from),))
    })?;
    import(task, "next-side", |state, (name,): (String,)| {
        Ok((state.task()?.next_side(&name)?.map(records::Batch::from),))
    })?;
    import(
        task,
        "emit-columns",
        |state, (output, rows, columns): (Option<String>, u32, Vec<_>)| {
            let room = state.limiter.budget().min(mr_plan::limits::BATCH_BYTES as u64);
            let batch = crate::columns::to_batch(rows as usize, &columns, room as usize)?;
            state.task()?.emit(output.as_deref(), &batch.bytes, &batch.spans, batch.width)
        },
    )?;
    import(task, "count", |state, (name, by): (String, i64)| {
        state.task()?.tally().count(&name, by)
    })?;
    import(task, "add", |state, (name, by): (String, f64)| {
        state.task()?.tally().add(&name, by.into())
    })?;
    import(task, "reject", |state, (row, reason): (u32, String)| {
        state.task()?.reject(row as usize, shorten(reason))
    })?;
    import(task, "progress", |state, (): ()| {
        state.environment.services.progress();
        Ok(())
    })?;
    task.func_wrap("finish", |mut store, (): ()| -> wasmtime::Result<()> {
        store.data_mut().task()?;
        Err(Stopped.into())
    })?;
    task.func_wrap("emit", emit)
}

fn emit(
    mut store: StoreContextMut<State>,
    (output, rows): (Option<String>, BorrowedBatch),
) -> wasmtime::Result<()> {
    store.data_mut().task()?;
    // The guest's memory and the task are both parts of the store, so one has to step outside.
    let mut task = store.data_mut().task.take().expect("checked above");
    let (bytes, spans) = (rows.bytes.as_le_slice(&store), rows.spans.as_le_slice(&store));
    let emitted = task.emit(output.as_deref(), bytes, spans, rows.width as usize);
    store.data_mut().task = Some(task);
    Ok(emitted?)
}

fn import<P, R>(
    interface: &mut LinkerInstance<State>,
    name: &str,
    call: impl Fn(&mut State, P) -> Result<R> + Send + Sync + 'static,
) -> wasmtime::Result<()>
where
    P: ComponentNamedList + Lift + 'static,
    R: ComponentNamedList + Lower + 'static,
{
    interface.func_wrap(name, move |mut store, parameters| Ok(call(store.data_mut(), parameters)?))
}

impl State {
    fn task(&mut self) -> Result<&mut dyn TaskIo> {
        self.phase.replaying.store(false, Relaxed);
        self.phase.in_task.store(true, Relaxed);
        self.task.as_deref_mut().ok_or_else(|| {
            Failure::job("the driver called a function that only a mapper or reducer can call")
        })
    }
}
