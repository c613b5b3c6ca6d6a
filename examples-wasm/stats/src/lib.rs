use mr::prelude::*;

/// Groups a table by one column, and gives the count, minimum, maximum and mean of another.
#[mr::main]
fn main(
    job: &Job,
    /// The column to group by.
    by: String,
    /// The column of numbers to summarise.
    of: String,
) -> Result<()> {
    job.table::<BString, f64>([&by, &of])
        .aggregate((Count, Min, Max, Mean))
        .columns([&by, "count", "min", "max", "mean"])
        .publish()
}
