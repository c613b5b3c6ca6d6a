//! Finds the columns that a mapper asked for among those that a file has.

use mr_plan::{Cause, Column, Result, unknown_name};

/// The index in `names` of each wanted column.
pub fn find_columns(wanted: &[Column], names: &[&str]) -> Result<Vec<usize>> {
    let find = |(position, column): (usize, &Column)| match &column.name {
        None => Ok(position),
        Some(name) => (names.iter().position(|other| other == name))
            .ok_or_else(|| unknown_name("column", name, names.iter().copied()).because(Cause::Job)),
    };
    wanted.iter().enumerate().map(find).collect()
}
