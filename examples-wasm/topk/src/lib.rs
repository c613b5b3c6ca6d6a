use mr::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Finds the most frequent words. Ties go to the word that sorts first.
#[mr::main]
fn main(
    job: &Job,
    /// How many words to keep.
    #[default(10)]
    k: usize,
) -> Result<()> {
    let words = job.lines().map(|line, out| line.words().for_each(|word| out.emit(word, ())));

    // Each task keeps its own best, so the one last reducer gets only a few rows from each.
    let finalists = words.count().map_task(move |counts, out| {
        let mut best = BinaryHeap::new();
        counts.each(out, |(word, count), _| {
            best.push((Reverse(count), BString::from(word)));
            if best.len() > k {
                best.pop();
            }
        });
        best.into_iter().for_each(|(Reverse(count), word)| out.emit((), (Desc(count), word)));
    });
    let top = finalists.sort_values().reduce(move |(), ranking, out| {
        ranking.take(k).for_each(|(Desc(count), word)| out.emit(word, count));
    });
    top.reducers(1).columns(["word", "count"]).publish()
}
