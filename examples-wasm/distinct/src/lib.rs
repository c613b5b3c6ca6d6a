use mr::prelude::*;

/// Gives each different line once, or each different value of a table's column.
#[mr::main]
fn main(
    job: &Job,
    /// The column to read instead of whole lines.
    column: Option<String>,
) -> Result<()> {
    let values = column.map_or_else(|| job.lines(), |column| job.table([column]));
    values.distinct().publish()
}
