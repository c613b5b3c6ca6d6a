//! Jobs that must compile without a type annotation. They are never run.

#![expect(dead_code)]

use mr::prelude::*;

fn literals_become_i64_and_f64(job: &Job) -> Result<()> {
    job.lines()
        .map(|line, out| out.emit(line, (1, 0.5)))
        .map(|(line, (one, half)), out| out.emit((line, 2), one as f64 * half))
        .sum()
        .secondary_sort()
        .reduce(|line, values, out| out.emit(line, values.map(|(two, _)| two).sum::<i64>()))
        .publish()
}

fn borrowed_and_owned_forms_mix(job: &Job) -> Result<()> {
    let borrowed = job.lines().map(|line, out| out.emit("text", line));
    let owned = job.lines().map(|line, out| out.emit(line.to_string(), BString::from(line)));
    borrowed.union(owned).reduce(|key, _, out| out.emit(key.trim(), ())).publish()
}
