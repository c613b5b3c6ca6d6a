use mr::prelude::*;
use regex::bytes::Regex;

/// Files each line under `bin/NAME` by what a pattern finds in it, or else under `unmatched`.
#[mr::main]
fn main(
    job: &Job,
    /// Finds the name of a line's bin: its first group, or else the whole match.
    #[default("[0-9]{4}-[0-9]{2}-[0-9]{2}")]
    pattern: Regex,
) -> Result<()> {
    let bins = job.folders("bin", &["line"]);
    let unmatched = job.output("unmatched", &["line"]);
    let filed = job.lines().for_each(move |line| {
        match pattern.captures(&line).and_then(|found| found.get(1).or(found.get(0))) {
            Some(name) => bins.emit(Text::new(name.as_bytes()), line, ()),
            None => unmatched.emit(line, ()),
        }
    });
    filed.run()
}
