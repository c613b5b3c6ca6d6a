//! Jobs that go wrong. The input is any lines, which pass through up to the line `boom`.

use mr::prelude::*;
use std::hint::black_box;

crate::cases![
    map_panic,
    reduce_panic,
    driver_panic,
    bad_rows,
    reduce_error,
    driver_error,
    spin,
    driver_spin,
    memory_hog,
    stack_overflow,
];

fn map_panic(job: &Job) -> Result<()> {
    in_mapper(job, explode)
}

fn reduce_panic(job: &Job) -> Result<()> {
    in_reducer(job, explode)
}

fn driver_panic(_: &Job) -> Result<()> {
    explode()
}

fn bad_rows(job: &Job) -> Result<()> {
    in_mapper(job, refuse)
}

fn reduce_error(job: &Job) -> Result<()> {
    in_reducer(job, refuse)
}

fn driver_error(_: &Job) -> Result<()> {
    refuse()
}

fn spin(job: &Job) -> Result<()> {
    in_mapper(job, run_forever)
}

fn driver_spin(_: &Job) -> Result<()> {
    run_forever()
}

fn memory_hog(job: &Job) -> Result<()> {
    in_mapper(job, || {
        loop {
            black_box(vec![1_u8; 1 << 20]).leak();
        }
    })
}

fn stack_overflow(job: &Job) -> Result<()> {
    fn descend() -> Result<()> {
        black_box(black_box(descend as fn() -> _)())
    }
    in_mapper(job, descend)
}

/// Tests look for this name in the backtrace.
#[inline(never)]
fn explode() -> Result<()> {
    panic!("the fuse was lit")
}

fn refuse() -> Result<()> {
    bail!("this is refused")
}

fn run_forever() -> Result<()> {
    loop {
        black_box(());
    }
}

fn in_mapper(job: &Job, fault: fn() -> Result<()>) -> Result<()> {
    job.lines().map(move |line, out| pass(line, out, fault)).publish()
}

fn in_reducer(job: &Job, fault: fn() -> Result<()>) -> Result<()> {
    job.lines().reduce(move |line, _, out| pass(line, out, fault)).publish()
}

fn pass(line: Text, out: &mut Out<BString, ()>, fault: fn() -> Result<()>) -> Result<()> {
    if line == "boom" {
        fault()?;
    }
    out.emit(line, ());
    Ok(())
}
