use mr::prelude::*;
use std::num::NonZeroU64;

const POINTS_PER_TASK: u64 = 1_000_000;

/// Estimates pi from how many points of a Halton sequence fall in a circle.
#[mr::main]
fn main(
    job: &Job,
    /// How many points to try in all; by default a million for each task.
    points: Option<NonZeroU64>,
    /// How many tasks share them; by default one for each slot.
    tasks: Option<u32>,
) -> Result<()> {
    let tries = job.generate(tasks, move |task, out| {
        let all = points.map_or(POINTS_PER_TASK * u64::from(task.count), NonZeroU64::get);
        let (mut inside, mut tried) = (0, 0);
        for index in task.share(all) {
            let (x, y) = (halton::<2>(index + 1) - 0.5, halton::<3>(index + 1) - 0.5);
            inside += i64::from(x * x + y * y <= 0.25);
            tried += 1;
            if index.is_multiple_of(100_000) {
                mr::progress();
            }
        }
        out.emit("pi", (inside, tried));
    });
    let estimate = tries.aggregate((Sum.of::<0>(), Sum.of::<1>())).reduce(|name, sums, out| {
        sums.for_each(|(inside, tried)| out.emit(name, 4.0 * inside as f64 / tried as f64));
    });
    estimate.reducers(1).columns(["constant", "estimate"]).publish()
}

/// The digits of `index`, mirrored at the point: 0.321 for 123 in base 10.
fn halton<const BASE: u64>(mut index: u64) -> f64 {
    let (mut mirrored, mut scale) = (0, 1);
    while index > 0 {
        mirrored = mirrored * BASE + index % BASE;
        scale *= BASE;
        index /= BASE;
    }
    mirrored as f64 / scale as f64
}
