use mr::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Puts lines in a random order, which follows from `--seed`.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let seed = mr::seed();
    let tickets = job.lines().map(move |line, out| {
        // A hash of the line's place, unlike a generator, does not depend on the splits.
        let mut hasher = DefaultHasher::new();
        (seed, mr::origin()).hash(&mut hasher);
        out.emit(hasher.finish() as i64, line);
    });
    tickets.sorted().reduce(|_, lines, out| lines.for_each(|line| out.emit(line, ()))).publish()
}
