use mr::prelude::*;
use std::collections::HashMap;

/// Joins `key<TAB>value` lines with those of the side file `right`, which must fit in memory.
/// Nothing is shuffled.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let right = job.side_file("right");
    let joined = job.key_values().map_task(move |rows, out| {
        let file = right.read()?;
        let mut table = HashMap::<_, Vec<_>>::new();
        for line in file.lines().filter(|line| !line.is_empty()).map(Text::new) {
            let (key, value) = line.split_once(b'\t').unwrap_or((line, Text::new("")));
            table.entry(key.as_bytes()).or_default().push(value);
        }
        rows.each(out, |(key, left), out| {
            for right in table.get(key.as_bytes()).into_iter().flatten() {
                out.emit(key, (left, right));
            }
        });
        Ok(())
    });
    joined.columns(["key", "left", "right"]).publish()
}
