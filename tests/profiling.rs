//! `mr submit --profile`

use crate::support::Desk;

/// The percentage in the tooltip of the widest frame whose name holds `name`.
fn share(svg: &str, name: &str) -> f64 {
    let titles = svg.split("<title>").filter_map(|rest| rest.split_once("%</title>"));
    let shares = titles.filter(|(title, _)| title.contains(name));
    shares.map(|(title, _)| title.rsplit(' ').next().unwrap().parse().unwrap()).fold(0.0, f64::max)
}

#[test]
fn a_job_that_computes_shows_its_own_functions() {
    let desk = Desk::new();
    // One hard puzzle, with its digits renamed in each of nine ways.
    let puzzle =
        "800000000003600000070090200050007000000045700000100030001000068008500010090000400";
    let renamed = |by: u8| {
        puzzle.bytes().map(move |digit| if digit == b'0' { digit } else { b'1' + (digit + by) % 9 })
    };
    desk.write("in", Vec::from_iter((0..9).flat_map(|by| renamed(by).chain(*b"\n"))));
    let solve = || desk.example("sudoku").args("--input in");
    let profiled = solve().arg("--profile").succeeds();
    profiled
        .says(["the flame graph is in profile.svg", "  guest "])
        .prints(solve().succeeds().stdout);
    let svg = String::from_utf8(desk.read("profile.svg")).unwrap();
    assert!(share(&svg, "step 1: reduce") > 25.0, "{svg}");
    assert!(share(&svg, "sudoku::cover::Board::search") > 25.0, "{svg}");
    assert!(!svg.contains("mr::plan"), "the SDK's own frames are left out: {svg}");
}

#[test]
fn a_job_that_only_sorts_spends_its_time_in_the_host() {
    let desk = Desk::new();
    let line = |number: u64| format!("{:x}\n", number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    desk.write("in", (0..4_000_000).map(line).collect::<String>());
    let sorted = desk.example("sort").args("--input in --output out --profile=sort.svg").succeeds();
    sorted.says(["  shuffle ", "  parsing ", "  printing ", "  I/O "]);
    let svg = String::from_utf8(desk.read("sort.svg")).unwrap();
    assert!(
        share(&svg, "shuffle") > share(&svg, "guest") && share(&svg, "step 1: reduce") > 0.0,
        "{svg}"
    );
}
