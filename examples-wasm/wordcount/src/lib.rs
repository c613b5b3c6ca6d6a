use mr::prelude::*;

/// Counts how often each word occurs.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let words = job.lines().map(|line, out| {
        for word in line.words() {
            out.emit(word, ());
        }
    });
    words.count().columns(["word", "count"]).publish()
}
