mod cover;

use cover::Board;
use mr::prelude::*;

/// How many guesses the mappers make before the search is shared among the reducers.
const FIRST_GUESSES: u32 = 3;

/// Finds every solution of each sudoku, given as a line of 81 digits with `.` or `0` for a blank.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let branches = job.lines().map(|puzzle, out| {
        let board: Board = puzzle.parse()?;
        board.search(FIRST_GUESSES, &mut |branch| out.emit(branch.to_string(), puzzle));
        Ok(())
    });
    let solutions = branches.reduce(|branch, puzzles, out| {
        branch.parse::<Board>()?.search(u32::MAX, &mut |solution| {
            puzzles.clone().for_each(|puzzle| out.emit(puzzle, solution.to_string()));
        });
        Ok(())
    });
    solutions.columns(["puzzle", "solution"]).publish()
}
