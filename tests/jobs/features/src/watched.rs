//! A job for the dashboard to show.

use mr::prelude::*;
use std::hint::black_box;

crate::cases![echo];

/// Each line with its count. It also logs each line, and names a counter after it.
/// It never gets past the line `spin`, and panics with any line that starts with `boom`.
fn echo(job: &Job) -> Result<()> {
    let lines = job.lines().map(|line, out| {
        let text = line.to_string();
        mr::log!("{text}");
        mr::count(&text, 1);
        assert!(!text.starts_with("boom"), "{text}");
        while black_box(&text) == "spin" {}
        out.emit(line, ());
    });
    lines.reduce(|line, ones, out| out.emit(line, ones.count() as i64)).publish()
}
