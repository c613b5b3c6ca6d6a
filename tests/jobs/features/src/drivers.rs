//! Jobs of several steps. The input is lines of `key number` unless it says otherwise.

use crate::numbers;
use mr::prelude::*;
use std::collections::HashMap;

crate::cases![branch, halve, collect, total, broadcast, inputs, seed, log, task_loops];

/// The rows themselves, with each key's sum in `sums` and its count in `counts`.
fn branch(job: &Job) -> Result<()> {
    let rows = numbers(job).name("parse");
    rows.clone().sum().name("sums").publish_as("sums")?;
    rows.clone().count().name("counts").publish_as("counts")?;
    rows.publish()
}

/// Halves all numbers until none is above 1.
fn halve(job: &Job) -> Result<()> {
    let mut rows = numbers(job);
    loop {
        rows = rows.map(|(key, number), out| {
            mr::count("large", i64::from(number / 2 > 1));
            out.emit(key, number / 2);
        });
        if rows.counter("large") == 0 {
            return rows.publish();
        }
    }
}

/// Each row, less the greatest number of all.
fn collect(job: &Job) -> Result<()> {
    let rows = numbers(job);
    let greatest = rows.map(|(_, number), out| out.emit((), number)).aggregate(Max).collect()?;
    rows.map(move |(key, number), out| out.emit(key, number - greatest[0].1)).publish()
}

/// From lines of one float, `total<TAB>sum`.
fn total(job: &Job) -> Result<()> {
    let added = job.lines().for_each(|line| line.parse().map(|float| mr::add("sum", float)));
    job.rows([("total", added.total("sum"))]).publish()
}

/// Each row, with its key's sum.
fn broadcast(job: &Job) -> Result<()> {
    let rows = numbers(job);
    let sums = rows.clone().sum().broadcast::<HashMap<_, _>>();
    rows.map(move |(key, number), out| out.emit(key, (number, sums[key.as_bytes()]))).publish()
}

/// The number of lines of each named input.
fn inputs(job: &Job) -> Result<()> {
    let tagged = |name: String| job.input(&name).lines().map(move |_, out| out.emit(&name, ()));
    let all = job.input_names().into_iter().map(tagged).reduce(Data::union);
    all.context("no named inputs")?.count().publish()
}

/// With no input, for each of 3 tasks: its number, the job's seed and a number from its own seed.
fn seed(job: &Job) -> Result<()> {
    let seeds = job.generate(Some(3), |task, out| {
        let random = fastrand::Rng::with_seed(task.seed).i64(..);
        out.emit(i64::from(task.index), (mr::seed() as i64, random));
    });
    seeds.publish()
}

/// Any lines. Each map emits its number of lines as it ends, and each reducer emits its number of
/// keys and the sum of their values.
fn task_loops(job: &Job) -> Result<()> {
    let sizes = job.lines().map_task(|lines, out| {
        let mut size = 0;
        lines.each(out, |_, _| size += 1);
        out.emit(i64::from(mr::Task::current().index), size);
    });
    let summary = sizes.reduce_task(|groups, out| {
        let (mut maps, mut lines) = (0, 0);
        groups.each(out, |_, sizes, _| {
            maps += 1;
            lines += sizes.sum::<i64>();
        })?;
        out.emit(maps, lines);
        Ok(())
    });
    summary.publish()
}

/// With no input, logs `from the driver`, and `from task N` in each of 2 tasks.
fn log(job: &Job) -> Result<()> {
    mr::log!("from the driver");
    let logged = job.generate(Some(2), |task, out| {
        mr::log!("from task {}", task.index);
        out.emit(i64::from(task.index), ());
    });
    logged.publish()
}
