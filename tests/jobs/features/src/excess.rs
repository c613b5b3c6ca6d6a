//! Jobs that never have enough. None reads an input.

use mr::prelude::*;
use std::hint::black_box;

crate::cases![
    endless_rows,
    endless_spills,
    endless_log,
    endless_counters,
    endless_totals,
    counters_in_every_task,
    endless_outputs,
    endless_steps,
    endless_tasks,
    huge_message,
    huge_collection,
    colliding_keys,
    escapes,
    folder_named,
];

/// Clears the screen in two ways, and turns the text around.
const ESCAPES: &str = "\x1b[2J\u{9b}2J\u{202e}";

fn endless_rows(job: &Job) -> Result<()> {
    forever(job, |number, out| out.emit(number, "x".repeat(100))).publish()
}

fn endless_spills(job: &Job) -> Result<()> {
    forever(job, |number, out| out.emit(number, "")).count().publish()
}

fn endless_log(job: &Job) -> Result<()> {
    forever(job, |number, _| mr::log!("{number:1000}")).publish()
}

fn endless_counters(job: &Job) -> Result<()> {
    many(job, |name| mr::count(name, 1))
}

fn endless_totals(job: &Job) -> Result<()> {
    many(job, |name| mr::add(name, 1.0))
}

/// Each task stays within its own limit.
fn counters_in_every_task(job: &Job) -> Result<()> {
    let counted = job.generate::<i64, (), _>(Some(10_000), |_, _| {
        (0..9000).for_each(|number| mr::count(&format!("{number:<250}"), 1));
    });
    counted.publish()
}

fn endless_outputs(job: &Job) -> Result<()> {
    let folders = job.folders::<i64, ()>("each", &[]);
    forever(job, move |number, _| folders.emit(number, number, ())).publish()
}

fn endless_steps(job: &Job) -> Result<()> {
    let mut rows = job.rows([(1_i64, 1_i64)]);
    for number in 0..u64::MAX {
        rows = rows.sum();
        rows.clone().publish_as(&number.to_string())?;
    }
    Ok(())
}

fn endless_tasks(job: &Job) -> Result<()> {
    job.generate(Some(u32::MAX), |_, out| out.emit(1_i64, ())).publish()
}

fn huge_message(_: &Job) -> Result<()> {
    bail!("{}", "long ".repeat(1 << 22))
}

fn huge_collection(job: &Job) -> Result<()> {
    let megabyte = "x".repeat(1 << 20);
    let rows = job.generate(Some(1), move |_, out| (0..260).for_each(|_| out.emit(&megabyte, ())));
    black_box(rows.collect()?);
    Ok(())
}

/// A million keys that all have one hash under the fixed key of the partitioner. The result is
/// how many keys each reducer got, if it got any.
fn colliding_keys(job: &Job) -> Result<()> {
    let keys = job.generate(Some(1), |_, out| {
        for number in 0..1_000_000_u32 {
            let key =
                [&0x243f_6a88_85a3_08d3_u64.to_le_bytes()[..], &number.to_le_bytes()].concat();
            out.emit(BString::from(key), ());
        }
    });
    let sizes = keys.count().reduce_task(|groups, out| {
        let mut size = 0_i64;
        groups.each(out, |_, _, _| size += 1)?;
        (size > 0).then(|| out.emit(size, ()));
        Ok(())
    });
    sizes.publish()
}

/// Puts them in all that is shown of a job, and with any seed but 0 in an error.
fn escapes(job: &Job) -> Result<()> {
    let rows = job.generate(Some(1), move |_, out| {
        mr::log!("log{ESCAPES}");
        mr::count(&format!("counter{ESCAPES}"), 1);
        mr::add(&format!("total{ESCAPES}"), 1.0);
        out.emit(format!("row{ESCAPES}"), ());
    });
    ensure!(mr::seed() == 0, "error{ESCAPES}");
    rows.name(&format!("step{ESCAPES}")).publish()
}

/// Unlike the others it reads lines, and writes each to the folder of that name.
fn folder_named(job: &Job) -> Result<()> {
    let folders = job.folders::<BString, ()>("each", &[]);
    job.lines().map::<BString, (), _>(move |line, _| folders.emit(line, line, ())).publish()
}

/// The SDK keeps counters until its task ends, so with no end its own memory would run out first.
fn many(job: &Job, count: fn(&str)) -> Result<()> {
    let all =
        move |_, _: &mut Out<i64, ()>| (0..100_000).for_each(|it: i32| count(&it.to_string()));
    job.generate(Some(1), all).publish()
}

fn forever(job: &Job, act: impl Fn(i64, &mut Out<i64, String>) + 'static) -> Data<i64, String> {
    job.generate(Some(1), move |_, out| (0..i64::MAX).for_each(|number| act(number, out)))
}
