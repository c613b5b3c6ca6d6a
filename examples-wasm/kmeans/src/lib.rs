use mr::prelude::*;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;

type Point = Vec<f64>;
type Points = Data<Msgpack<Point>, ()>;

/// Clusters points, given as lines of numbers between commas. Gives each cluster's size and centre.
#[mr::main]
fn main(
    job: &Job,
    /// How many clusters to find.
    k: NonZeroUsize,
    /// Stop after this many iterations, even if the centres still move.
    #[default(20)]
    iterations: u32,
) -> Result<()> {
    let points = job.lines().map(|line, out| {
        let point = line.split(b',').map(Text::parse).collect::<Result<Point>>()?;
        ensure!(point.iter().all(|x| x.is_finite()), "a coordinate is not finite");
        out.emit(Msgpack(point), ());
        Ok(())
    });
    let mut centres = sample(&points, k.get())?;
    for _ in 0..iterations {
        let moved = means(&points, centres.clone())?;
        if moved == centres {
            break;
        }
        centres = moved;
    }
    let members = points.map(move |Msgpack(point), out| {
        nearest(&centres, &point).map(|cluster| out.emit(Json(centres[cluster].clone()), ()))
    });
    members.count().columns(["centre", "size"]).publish()
}

/// `k` different points at random: those with the least hashes, however the input is split.
fn sample(points: &Points, k: usize) -> Result<Vec<Point>> {
    let seed = mr::seed();
    let hashed = points.map(move |point, out| {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        point.0.iter().for_each(|x| x.to_bits().hash(&mut hasher));
        out.emit((), (hasher.finish() as i64, point));
    });
    let keep_least = move |(), values: Values<(i64, Msgpack<Point>)>, out: &mut Out<_, _>| {
        let mut least = BTreeMap::new();
        for (hash, point) in values {
            least.insert(hash, point);
            if least.len() > k {
                least.pop_last();
            }
        }
        least.into_iter().for_each(|value| out.emit((), value));
    };
    let chosen = hashed.combine(keep_least).reduce(keep_least).name("sample").collect()?;
    ensure!(chosen.len() == k, "k is {k}, but there are only {} different points", chosen.len());
    Ok(chosen.into_iter().map(|((), (_, Msgpack(point)))| point).collect())
}

/// Moves each centre to the mean of the points nearest to it.
fn means(points: &Points, mut centres: Vec<Point>) -> Result<Vec<Point>> {
    let before = centres.clone();
    let coordinates = points.map(move |Msgpack(point), out| {
        let cluster = nearest(&before, &point)? as i64;
        (0..).zip(point).for_each(|(axis, x)| out.emit((cluster, axis), x));
        Ok(())
    });
    for ((cluster, axis), mean) in coordinates.aggregate(Mean).name("iterate").collect()? {
        centres[cluster as usize][axis as usize] = mean;
    }
    Ok(centres)
}

fn nearest(centres: &[Point], point: &Point) -> Result<usize> {
    ensure!(centres.iter().all(|centre| centre.len() == point.len()), "points differ in length");
    let distance = |centre: &Point| centre.iter().zip(point).map(|(a, b)| (a - b).powi(2)).sum();
    let distances = centres.iter().map(distance).enumerate();
    Ok(distances.min_by(|a, b| f64::total_cmp(&a.1, &b.1)).context("no centres")?.0)
}
