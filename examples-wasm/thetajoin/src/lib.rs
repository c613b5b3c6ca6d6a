//! A join on any condition must compare every pair of rows. The pairs form a grid: a left row goes
//! to each cell of one grid row, and a right row to each cell of one column, so that every pair
//! meets in exactly one cell.

use mr::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::NonZeroU8;

const LEFT: i64 = 0;
const RIGHT: i64 = 1;

/// Pairs the `name<TAB>number` lines of the inputs `left` and `right` whose numbers are close.
#[mr::main]
fn main(
    job: &Job,
    /// The greatest difference between the numbers of a pair.
    within: f64,
    /// The side of the grid of reducers.
    #[default(2)]
    grid: NonZeroU8,
) -> Result<()> {
    let grid = i64::from(grid.get());
    let spread = |input, side: i64| {
        job.input(input).key_values().map(move |(name, number), out| {
            let number: f64 = number.parse()?;
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(mr::origin());
            let own = (hash as i64).rem_euclid(grid);
            for other in 0..grid {
                let cell = if side == LEFT { (own, other) } else { (other, own) };
                out.emit(cell, (side, name, number));
            }
            Ok(())
        })
    };
    let cells = spread("left", LEFT).union(spread("right", RIGHT));
    let cells =
        cells.partition_with((grid * grid) as u32, move |(row, column)| row * grid + column);
    let pairs = cells.reduce(move |_, rows, out| {
        for (_, right, y) in rows.clone().filter(|(side, ..)| *side == RIGHT) {
            let mut lefts = rows.clone();
            while let Some((LEFT, left, x)) = lefts.next_view() {
                if (x - y).abs() <= within {
                    out.emit((left, x), (&right, y));
                }
            }
            mr::progress();
        }
    });
    pairs.columns(["left", "left_number", "right", "right_number"]).publish()
}
