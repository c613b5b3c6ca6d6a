//! Jobs that take a second at the line `slow`, so that a test can strike meanwhile.
//! Each gives every line with its count, and has the counter `lines`.

use mr::prelude::*;
use std::hint::black_box;

crate::cases![slow_map, slow_reduce, slow_second_step, busy];

fn slow_map(job: &Job) -> Result<()> {
    let lines = job.lines().map(|line, out| {
        mr::count("lines", 1);
        dawdle(&line);
        out.emit(line, ());
    });
    lines.count().publish()
}

/// Lines go to random reducers first.
fn slow_reduce(job: &Job) -> Result<()> {
    let dealt = job.lines().map_task(|lines, out| {
        let mut random = fastrand::Rng::with_seed(mr::Task::current().seed);
        lines.each(out, |line, out| {
            mr::count("lines", 1);
            out.emit(random.i64(..1000), line);
        });
    });
    let lines = dealt.reduce(|_, lines: Values<BString>, out| {
        for line in lines {
            dawdle(&line);
            out.emit(line, ());
        }
    });
    lines.count().publish()
}

/// The first step logs `first step` for each `slow`.
fn slow_second_step(job: &Job) -> Result<()> {
    let first = job.lines().map(|line, out| {
        mr::count("lines", 1);
        if line == "slow" {
            mr::log!("first step");
        }
        out.emit(line, ());
    });
    let second = first.count().map(|(line, count), out| {
        dawdle(&line);
        out.emit(line, count);
    });
    second.publish()
}

/// With no input, more tasks than there are slots, none of which ends.
fn busy(job: &Job) -> Result<()> {
    let tasks = job.generate(Some(16), |_, out: &mut Out<i64, ()>| {
        while black_box(true) {
            work_a_moment();
        }
        out.emit(0, ());
    });
    tasks.publish()
}

fn dawdle(line: &[u8]) {
    if line == b"slow" {
        mr::log!("dawdling in task {}", mr::Task::current().index + 1);
        (0..1000).for_each(|_| work_a_moment());
        mr::log!("halfway");
        (0..1000).for_each(|_| work_a_moment());
    }
}

/// Each step waits for the one before, so this takes about as long on any machine.
fn work_a_moment() {
    mr::progress();
    black_box((0..300_000).fold(black_box(1_u64), |x, _| x.wrapping_mul(x) ^ x >> 7 | 1));
}
