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
    pause,
    long_chain,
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

/// Each line with its count, and the counter `lines`. Pauses at `boom`.
fn pause(job: &Job) -> Result<()> {
    let lines = job.lines().map(|line, out| {
        mr::count("lines", 1);
        pass(line, out, stand_still)
    });
    lines.count().publish()
}

/// Copies the lines through ten steps, and pauses at `boom` in one more.
fn long_chain(job: &Job) -> Result<()> {
    let copy = |rows: Data<BString, ()>, _| rows.map(|line, out| out.emit(line, ()));
    (0..10).fold(job.lines(), copy).map(|line, out| pass(line, out, stand_still)).publish()
}

/// Tests look for this name in the backtrace.
#[inline(never)]
fn explode() -> Result<()> {
    panic!("the fuse was lit")
}

fn refuse() -> Result<()> {
    bail!("this is refused")
}

/// Logs `paused`, then more than a pipe holds, so it stands still until the test reads on.
fn stand_still() -> Result<()> {
    mr::log!("paused");
    (0..900).for_each(|_| mr::log!("{:1000}", ""));
    Ok(())
}

fn run_forever() -> Result<()> {
    mr::log!("spinning");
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
    // As data, so that a test can make a corrected module by replacing it.
    if line == black_box("boom") {
        fault()?;
    }
    out.emit(line, ());
    Ok(())
}
