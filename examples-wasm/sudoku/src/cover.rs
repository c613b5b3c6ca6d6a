//! Sudoku as an exact cover, searched by Knuth's Algorithm X on bit sets.
//!
//! A choice is a digit in a cell. It meets four constraints: that the cell has a digit, and that
//! its row, column and box have this one. A solution meets each constraint exactly once.

use mr::{Error, Result, bail, ensure};
use std::fmt::{self, Display, Write};
use std::str::FromStr;
use std::sync::LazyLock;

const CELLS: usize = 81;
const CHOICES: usize = 9 * CELLS;
const CONSTRAINTS: usize = 4 * CELLS;

type Choices = [u64; CHOICES.div_ceil(64)];

#[derive(Clone)]
pub struct Board {
    cells: [u8; CELLS],
    /// The choices that clash with none made so far.
    open: Choices,
    met: [bool; CONSTRAINTS],
}

impl Board {
    /// Visits each board that is solved, or that would take more than this many `guesses`.
    pub fn search(&self, guesses: u32, visit: &mut impl FnMut(&Self)) {
        let unmet = (0..CONSTRAINTS).filter(|&constraint| !self.met[constraint]);
        let Some(tightest) = unmet.min_by_key(|&constraint| self.ways_to_meet(constraint)) else {
            return visit(self);
        };
        let is_guess = self.ways_to_meet(tightest) > 1;
        let Some(guesses) = guesses.checked_sub(is_guess.into()) else { return visit(self) };
        mr::progress();
        for choice in (0..CHOICES).filter(|&choice| has(&MEETING[tightest], choice)) {
            if let Some(next) = self.with(choice) {
                next.search(guesses, visit);
            }
        }
    }

    fn ways_to_meet(&self, constraint: usize) -> u32 {
        self.open.iter().zip(&MEETING[constraint]).map(|(a, b)| (a & b).count_ones()).sum()
    }

    /// The board after `choice`, if that is still open.
    fn with(&self, choice: usize) -> Option<Self> {
        let mut next = has(&self.open, choice).then(|| self.clone())?;
        next.cells[choice / 9] = b'1' + (choice % 9) as u8;
        for constraint in constraints(choice) {
            next.met[constraint] = true;
            next.open
                .iter_mut()
                .zip(&MEETING[constraint])
                .for_each(|(open, rival)| *open &= !rival);
        }
        Some(next)
    }
}

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(text.len() == CELLS, "a sudoku has {CELLS} cells, not {}", text.len());
        let mut board = Self { cells: [b'.'; _], open: [u64::MAX; _], met: [false; _] };
        for (cell, letter) in text.bytes().enumerate().filter(|(_, letter)| !b".0".contains(letter))
        {
            ensure!(letter.is_ascii_digit(), "cell {} is not a digit or `.`", cell + 1);
            match board.with(9 * cell + usize::from(letter - b'1')) {
                Some(next) => board = next,
                None => bail!("cell {} clashes with an earlier one", cell + 1),
            }
        }
        Ok(board)
    }
}

impl Display for Board {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.cells.iter().try_for_each(|&cell| formatter.write_char(cell.into()))
    }
}

/// For each constraint, the choices that meet it.
static MEETING: LazyLock<[Choices; CONSTRAINTS]> = LazyLock::new(|| {
    let mut meeting = [Choices::default(); CONSTRAINTS];
    for choice in 0..CHOICES {
        for constraint in constraints(choice) {
            meeting[constraint][choice / 64] |= 1 << (choice % 64);
        }
    }
    meeting
});

fn constraints(choice: usize) -> [usize; 4] {
    let (cell, digit) = (choice / 9, choice % 9);
    let (row, column) = (cell / 9, cell % 9);
    let with_digit = |unit| CELLS + 9 * unit + digit;
    [cell, with_digit(row), with_digit(9 + column), with_digit(18 + row / 3 * 3 + column / 3)]
}

fn has(choices: &Choices, choice: usize) -> bool {
    choices[choice / 64] >> (choice % 64) & 1 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ambiguous_puzzle_has_both_solutions() {
        let puzzle = "534678912672195348198342567\
                      85976.42.42685.79.713924856\
                      961537284287419635345286179";
        let mut solutions = Vec::new();
        puzzle
            .parse::<Board>()
            .unwrap()
            .search(u32::MAX, &mut |board| solutions.push(board.to_string()));
        solutions.sort();
        let middles: Vec<_> = solutions.iter().map(|solution| &solution[27..45]).collect();
        assert_eq!(middles, ["859761423426853791", "859763421426851793"]);
    }
}
