use std::collections::BTreeMap;

use fastrand::Rng;

use super::{WAYS, gives};
use crate::support::{Desk, Outcome, samples::lines_of};

/// Power iteration, where page `n` links to `links[n]`.
fn ranks(links: &[Vec<usize>], iterations: usize) -> Vec<f64> {
    let pages = links.len();
    let step = |ranks: Vec<f64>, _| {
        let mut next = vec![0.15 / pages as f64; pages];
        for (rank, links) in ranks.iter().zip(links) {
            let targets = if links.is_empty() { Vec::from_iter(0..pages) } else { links.clone() };
            targets.iter().for_each(|&page| next[page] += 0.85 * rank / targets.len() as f64);
        }
        next
    };
    (0..iterations).fold(vec![1.0 / pages as f64; pages], step)
}

/// Checks rows of a name and a number, in the order of the names.
#[track_caller]
fn assert_close(run: &Outcome, expected: &[f64], tolerance: f64) {
    let rows: BTreeMap<_, _> =
        run.text().lines().map(|row| row.split_once('\t').unwrap()).collect();
    assert_eq!(run.text().lines().count(), expected.len(), "{run}");
    for ((name, number), expected) in rows.into_iter().zip(expected) {
        let error = (number.parse::<f64>().unwrap() - expected).abs();
        assert!(error <= tolerance, "{name} is {number}, not {expected}\n{run}");
    }
}

pub fn pagerank(desk: &Desk) {
    let rng = &mut Rng::with_seed(1);
    let mut links: Vec<Vec<_>> =
        (0..300).map(|_| (0..rng.usize(..6)).map(|_| rng.usize(..300)).collect()).collect();
    // This page is known only as a target.
    links[0].push(300);
    let name = |page: &usize| format!("p{page:03}");
    let line = |page| {
        format!("{} <-> {}", name(&page), Vec::from_iter(links[page].iter().map(name)).join(", "))
    };
    desk.write("in", lines_of(0..300, line));
    links.push(Vec::new());
    for way in WAYS {
        let run = |param| desk.example("pagerank").args("--input in --param").arg(param).args(way);
        assert_close(&run("iterations=3").succeeds(), &ranks(&links, 3), 1e-12);
        assert_close(&run("tolerance=1e-6").succeeds(), &ranks(&links, 200), 1e-6);
    }
}

pub fn links(desk: &Desk) {
    desk.write(
        "site/a.html",
        r#"<a href="b.html#top">b</a> <A HREF=/sub/>c</A> <!-- <a href=x> -->"#,
    );
    desk.write("site/b.html", "<p>No links but <a href='mailto:someone'>this</a>");
    desk.write("site/sub/index.html", "<a href='../a.html?q'>a</a>");
    desk.write("site/style.css", "<a href=a.html>");
    let rows = [
        "site/a.html<->site/b.html,site/sub/index.html",
        "site/b.html<->",
        "site/sub/index.html<->site/a.html",
    ];
    let arguments = "--input site --param root=site";
    gives(desk, "links", arguments, rows);

    desk.example("links").args(arguments).args("--output graph").succeeds();
    let ranked = desk.example("pagerank").args("--input graph").succeeds();
    assert_close(&ranked, &ranks(&[vec![1, 2], vec![], vec![0]], 10), 1e-12);
}

/// Wherever it starts, it must end where each centre is the mean of the points nearest to it.
pub fn kmeans(desk: &Desk) {
    let rng = &mut Rng::with_seed(2);
    let point = |n: u32| [n % 3, n % 3 / 2].map(|blob| f64::from(100 * blob + rng.u32(..20)));
    let points: Vec<_> = (0..900).map(point).collect();
    desk.write("in", lines_of(&points, |[x, y]| format!("{x},{y}")));
    let arguments = "--input in --param k=3 --param iterations=100";
    let found = desk.example("kmeans").args(arguments).succeeds();
    let centre = |row: &str| serde_json::from_str(row.split_once('\t').unwrap().0).unwrap();
    let centres: Vec<[f64; 2]> = found.text().lines().map(centre).collect();
    assert_eq!(centres.len(), 3);

    let distance = |a: &[f64; 2], b: &[f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    let row = |centre| {
        let is_member = |point: &&_| {
            centres.iter().all(|other| distance(point, centre) <= distance(point, other))
        };
        let members: Vec<_> = points.iter().filter(is_member).collect();
        let mean = |axis: usize| {
            members.iter().map(|point| point[axis]).sum::<f64>() / members.len() as f64
        };
        format!("[{:?},{:?}]\t{}", mean(0), mean(1), members.len())
    };
    gives(desk, "kmeans", arguments, centres.iter().map(row));
}

pub fn pi(desk: &Desk) {
    let halton = |base: u32, index: u32| -> f64 {
        let digit =
            |place| f64::from(index / base.pow(place) % base) / f64::from(base.pow(place + 1));
        (0..17).map(digit).sum()
    };
    let is_inside = |&index: &u32| (halton(2, index) - 0.5).hypot(halton(3, index) - 0.5) <= 0.5;
    let estimate = 4.0 * (1..=50_000).filter(is_inside).count() as f64 / 50_000.0;
    gives(desk, "pi", "--param points=50000", [format!("pi\t{estimate}")]);
    assert_close(&desk.example("pi").succeeds(), &[std::f64::consts::PI], 1e-3);
}

pub fn sudoku(desk: &Desk) {
    let rng = &mut Rng::with_seed(3);
    let solved = |cell: usize| b'1' + ((cell / 9 * 3 + cell / 27 + cell) % 9) as u8;
    let mut puzzle =
        || Vec::from_iter((0..81).map(|cell| if rng.bool() { solved(cell) } else { b'.' }));
    let puzzles: Vec<_> = (0..6).map(|_| String::from_utf8(puzzle()).unwrap()).collect();
    desk.write("in", lines_of(&puzzles, String::clone));
    let mut rows = Vec::new();
    for puzzle in puzzles {
        backtrack(puzzle.clone(), &mut |solution| rows.push(format!("{puzzle}\t{solution}")));
    }
    assert!(rows.len() > 6, "some puzzle should have several solutions");
    gives(desk, "sudoku", "--input in", rows);
}

fn backtrack(board: String, found: &mut impl FnMut(String)) {
    let Some(blank) = board.find('.') else { return found(board) };
    let sees = |cell: usize| {
        let same_box = (cell / 27, cell % 9 / 3) == (blank / 27, blank % 9 / 3);
        cell / 9 == blank / 9 || cell % 9 == blank % 9 || same_box
    };
    for digit in '1'..='9' {
        if !board.match_indices(digit).any(|(cell, _)| sees(cell)) {
            backtrack(board.replacen('.', &digit.to_string(), 1), found);
        }
    }
}
