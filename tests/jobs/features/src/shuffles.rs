//! Ordering, folding and partitioning. The input is lines of `key number` unless it says otherwise.

use crate::{list, numbers};
use mr::Task;
use mr::prelude::*;

crate::cases![
    float_keys,
    sum,
    folds,
    extremes,
    combiner,
    key_changing_combiner,
    run_dependent_combiner,
    split_dependent_mapper,
    values,
    sorted_values,
    count_values,
    descending,
    prefix,
    index,
    index_passing,
];

/// Words as floats, in order, each with its count.
fn float_keys(job: &Job) -> Result<()> {
    let floats = job.lines().map(|line, out| {
        line.words().try_for_each(|word| word.parse::<f64>().map(|float| out.emit(float, ())))
    });
    floats.count().sorted().publish()
}

/// Each key's native sum, which fails past 64 bits. A line of another form is a bad row.
fn sum(job: &Job) -> Result<()> {
    numbers(job).sum().publish()
}

/// Each key's count, sum, mean and first number, then its least and greatest number as text.
fn folds(job: &Job) -> Result<()> {
    let both = numbers(job).map(|(key, number), out| out.emit(key, (number.to_string(), number)));
    let (sum, mean, first) = (Sum.of::<1>(), Mean.of::<1>(), First.of::<1>());
    both.aggregate((Count, sum, mean, first, Min.of::<0>(), Max.of::<0>())).publish()
}

/// Each key's greatest number, count, least number and first.
fn extremes(job: &Job) -> Result<()> {
    numbers(job).aggregate((Max, Count, Min, First)).publish()
}

/// Each key's sum, by a combiner and a reducer.
fn combiner(job: &Job) -> Result<()> {
    numbers(job).combine(add).reduce(add).publish()
}

/// Fails if the combiner runs.
fn key_changing_combiner(job: &Job) -> Result<()> {
    let renamed = numbers(job).combine(|_, values, out| add(Text::new("changed"), values, out));
    renamed.reduce(add).publish()
}

/// Each key's sum, plus one for each time the combiner saw it.
fn run_dependent_combiner(job: &Job) -> Result<()> {
    let inflated = numbers(job).combine(|key, values, out| out.emit(key, values.sum::<i64>() + 1));
    inflated.reduce(add).publish()
}

/// Any lines, each with its number in its task, from 1.
fn split_dependent_mapper(job: &Job) -> Result<()> {
    let mut number = 0;
    let numbered = job.lines().map(move |line, out| {
        number += 1;
        out.emit(line, number);
    });
    numbered.publish()
}

/// Each key's numbers in the order of the input.
fn values(job: &Job) -> Result<()> {
    numbers(job).reduce(list).publish()
}

/// Each key's numbers in ascending order.
fn sorted_values(job: &Job) -> Result<()> {
    numbers(job).sort_values().reduce(list).publish()
}

/// Any lines, each with its count twice: its values are streamed, then streamed again.
fn count_values(job: &Job) -> Result<()> {
    let counts = job.lines().reduce(|line, values, out| {
        out.emit(line, (values.clone().count() as i64, values.count() as i64));
    });
    counts.publish()
}

/// The rows by descending key, then by descending number.
fn descending(job: &Job) -> Result<()> {
    let reversed = numbers(job).map(|(key, number), out| out.emit(Desc(key), Desc(number)));
    reversed.sorted().sort_values().publish()
}

/// `key<TAB>number<TAB>reducer`: all of a key's rows have one reducer, and come in order.
fn prefix(job: &Job) -> Result<()> {
    with_reducer(whole_rows(job).partition_by_prefix().reducers(4))
}

/// `key<TAB>number<TAB>reducer`, where the reducer is the number modulo 3.
fn index(job: &Job) -> Result<()> {
    let rows = whole_rows(job).partition_with(3, |(_, number)| number);
    with_reducer(rows.combine(|key, _, out| out.emit(key, ())))
}

/// Any lines, with no mapper, in the part that is their length modulo 3.
fn index_passing(job: &Job) -> Result<()> {
    job.lines().partition_with(3, |line| line.len() as i64).publish()
}

fn add(key: Text, values: Values<i64>, out: &mut Out<BString, i64>) {
    out.emit(key, values.sum::<i64>());
}

fn whole_rows(job: &Job) -> Data<(BString, i64), ()> {
    numbers(job).map(|row, out| out.emit(row, ()))
}

fn with_reducer(rows: Data<(BString, i64), ()>) -> Result<()> {
    rows.reduce(|key, _, out| out.emit(key, i64::from(Task::current().index))).publish()
}
