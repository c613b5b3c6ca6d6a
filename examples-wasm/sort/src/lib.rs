use mr::prelude::*;

/// Sorts lines in byte order.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    job.lines().sorted().publish()
}
