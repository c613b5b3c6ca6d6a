//! The task loops, against the stand-in host.

use mr::prelude::*;
use mr::test;

#[test]
fn every_kind_of_field_survives_a_mapper() {
    let value = (("text", b"\xff".as_slice()), (), Json(vec![1]), Msgpack(Some(2)), Desc(0.5));
    let run = test::rows([(-1, value)]).map(|(key, value), out| out.emit(key, value));
    let owned = (("text".into(), vec![0xff]), (), Json(vec![1]), Msgpack(Some(2)), Desc(0.5));
    assert_eq!(run.rows, [(-1, owned)]);
}

#[test]
fn an_error_rejects_its_row_and_no_other() {
    let run = test::lines(b"1\nx\n\xff\n4").map(|line, out| {
        out.emit(line.parse::<i64>()?, mr::origin().offset);
        Ok(())
    });
    assert_eq!(run.rows, [(1, 0), (4, 6)]);
    assert_eq!(run.rejects[0], (1, "cannot parse \"x\": invalid digit found in string".into()));
    assert!(run.rejects[1].1.starts_with("text is not UTF-8"));
}

#[test]
fn rows_keep_their_order_across_flushes() {
    let run = test::lines("a\nb").map(|line, out| (0..50_000).for_each(|n| out.emit(line, n)));
    let expected = ["a", "b"].map(|line| (0..50_000).map(move |n| (line.into(), n)));
    assert!(run.rows.into_iter().eq(expected.into_iter().flatten()));
}

#[test]
fn a_clone_of_the_values_is_an_independent_cursor() {
    let run = test::groups([("k", [1, 2, 3])]).reduce(|_, mut values, out| {
        while let Some(value) = values.next() {
            out.emit(value, values.clone().sum::<i64>());
        }
    });
    assert_eq!(run.rows, [(1, 5), (2, 3), (3, 0)]);
}

#[test]
#[should_panic(expected = "the job failed: no good")]
fn an_error_from_a_reducer_fails_the_job() {
    test::groups([("k", [()])])
        .reduce(|_, _, _: &mut Out<i64, ()>| -> Result<()> { bail!("no good") });
}

#[test]
fn a_total_keeps_what_rounding_would_drop() {
    let run = test::lines("1e100\n1\n-1e100")
        .for_each(|line| line.parse().map(|term| mr::add("sum", term)));
    assert_eq!(run.total("sum"), 1.0);
}

#[test]
fn named_outputs_keep_their_rows_however_many_there_are() {
    let folders = test::folders("n");
    let run = test::lines("once").for_each(|_| {
        (0..60_000).for_each(|number| folders.emit(number % 20_000, number, ()));
    });
    assert_eq!(run.output::<i64, ()>("n/7"), [7, 20_007, 40_007]);
}

#[test]
fn a_search_maps_each_line_that_a_find_touches_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut piece = || random.choice(["a", "b", "ab", "\n", "\r\n"]).unwrap();
        let text: String = (0..30).map(|_| piece()).collect();
        let keep = |line: Text, out: &mut Out<BString, ()>| {
            if line.contains_str("ba") {
                out.emit(line, ());
            }
        };
        // A find may start early and end late, as that of a pattern like `\s*ba\s*` does.
        let slack = random.usize(..4);
        let find = |run: &[u8]| {
            run.find("ba").map(|at| at.saturating_sub(slack)..run.len().min(at + 2 + slack))
        };
        let searched = test::lines(&text).map_task(|lines, out| lines.each_found(out, find, keep));
        assert_eq!(searched.rows, test::lines(&text).map(keep).rows);
    }
}
