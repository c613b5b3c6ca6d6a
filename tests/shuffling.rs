//! Order, folds, combiners and partitions.

use crate::support::{Desk, samples::lines_of};

const NUMBERS: &str = "u 10\nv 1\nu -3\nu 2\n";

#[test]
fn floats_sort_by_value_with_one_zero_and_nan_last() {
    let desk = Desk::new();
    for reducers in ["1", "4"] {
        let run = desk.case("float_keys").input("10 -2 NaN 0.0 -10 -0.0 -NaN 9");
        let run = run.arg("--reducers").arg(reducers).succeeds();
        run.prints("-10\t1\n-2\t1\n0\t2\n9\t1\n10\t1\nNaN\t2\n");
    }
}

#[test]
fn an_integer_sum_past_64_bits_is_an_error() {
    let (desk, max) = (Desk::new(), i64::MAX);
    for size in ["1", "1MB"] {
        let sum = |text: String| desk.case("sum").input(text).arg("--split-size").arg(size);
        sum(format!("k {max}\nk 1\n")).fails(1, ["9223372036854775808 does not fit in 64 bits"]);
        // Only the whole sum has to fit, or the result would depend on the splits.
        sum(format!("k {max}\nk 1\nk -1\n")).succeeds().prints(format!("k\t{max}\n"));
    }
}

#[test]
fn a_combiner_may_run_any_number_of_times() {
    let desk = Desk::new();
    for (runs, combined) in [(0, 0), (1, 4), (3, 8)] {
        let run = desk.case("combiner").input(NUMBERS).args(&format!("--set combine-runs={runs}"));
        let run = run.arg("--json").succeeds().has_rows(["u\t9", "v\t1"]);
        assert_eq!(run.counter("combine.input.records"), combined);
    }
}

#[test]
fn a_combiner_may_not_change_the_key() {
    let desk = Desk::new();
    desk.case("key_changing_combiner")
        .input(NUMBERS)
        .fails(1, ["combiner emitted a key", "changed"]);
}

#[test]
fn a_key_gets_one_call_with_its_values_in_input_order_or_sorted() {
    let desk = Desk::new();
    let run = |case| desk.case(case).input(NUMBERS).args("--reducers 4 --split-size 1").succeeds();
    run("values").has_rows(["u\t[10,-3,2]", "v\t[1]"]);
    run("sorted_values").has_rows(["u\t[-3,2,10]", "v\t[1]"]);
    run("descending").prints("v\t1\nu\t10\nu\t2\nu\t-3\n");
}

#[test]
fn twenty_million_values_of_one_key_stream_twice_through_little_memory() {
    let desk = Desk::new();
    desk.write("in", "k\n".repeat(20_000_000));
    let run = desk.case("count_values").args("--input in --memory 16MB --json").succeeds();
    assert!(run.counter("spills") > 0);
    run.prints("k\t20000000\t20000000\n");
}

#[test]
fn a_join_reads_a_huge_key_again_instead_of_holding_it() {
    let (desk, padding) = (Desk::new(), "x".repeat(200));
    desk.write("left", lines_of(0..50_000, |number| format!("k\t{number}{padding}")));
    desk.write("right", "k\ta\nk\tb\n");
    let run = desk.example("join").args("--input left=left --input right=right --memory 8MB");
    let with = |right| lines_of(0..50_000, |number| format!("k\t{number}{padding}\t{right}"));
    run.succeeds().prints(with("a") + &with("b"));
}

#[test]
fn keys_with_one_prefix_reach_one_reducer_in_order() {
    let desk = Desk::new();
    let rows = (0..200).map(|row| (row % 20, 100 - row));
    let input = lines_of(rows, |(key, number)| format!("k{key} {number}"));
    desk.case("prefix").input(input).args("--split-size 300 --output out").succeeds();
    let parts = desk.parts("out");
    assert!(parts.iter().filter(|part| !part.is_empty()).count() > 1);
    for key in 0..20 {
        let reducer = parts.iter().position(|part| part.contains(&format!("k{key}\t"))).unwrap();
        let row = |step| format!("k{key}\t{}\t{reducer}", 100 - key - 20 * step);
        assert!(parts[reducer].contains(&lines_of((0..10).rev(), row)), "k{key} in {parts:?}");
    }
}

#[test]
fn a_job_can_choose_each_rows_reducer() {
    let desk = Desk::new();
    let run = desk.case("index").input(NUMBERS).succeeds();
    run.prints("u\t-3\t0\nu\t10\t1\nv\t1\t1\nu\t2\t2\n");
    desk.case("index_passing").input("a\nbb\nccc\ndddd\n").args("--output out").succeeds();
    assert_eq!(desk.parts("out"), ["ccc\n", "a\ndddd\n", "bb\n"]);
}

#[test]
fn a_total_order_spreads_its_rows_over_the_parts() {
    let desk = Desk::new();
    let line = |number| format!("{number:05}");
    let input = lines_of((0..20_000).map(|number| number * 7919 % 20_000), line);
    desk.example("sort").input(input).args("--reducers 4 --output out").succeeds();
    let parts = desk.parts("out");
    assert!(parts.concat() == lines_of(0..20_000, line));
    let sizes: Vec<_> = parts.iter().map(|part| part.lines().count()).collect();
    assert!(sizes.len() == 4 && sizes.iter().all(|size| (3000..7000).contains(size)), "{sizes:?}");
}

#[test]
fn a_float_sum_does_not_depend_on_the_splits() {
    let desk = Desk::new();
    for size in ["1", "8", "1MB"] {
        let run = desk.case("total").input("1e16\n1\n1\n-1e16\n0.5\n");
        run.arg("--split-size").arg(size).succeeds().prints("total\t2.5\n");
    }
}
