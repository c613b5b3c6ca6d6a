//! A table's cells, given as text, become fields of the kinds that the mapper asked for.

use mr_plan::{Column, Failure, Kind, ReadOptions, ReadPlan};

use crate::Batch;

/// Why a row is left out.
#[derive(Debug)]
pub enum Refusal {
    /// The user said to skip rows like it.
    Missing,
    Bad(Failure),
}

pub struct CellParser {
    columns: Vec<Column>,
    options: ReadOptions,
}

impl CellParser {
    pub fn new(plan: &ReadPlan) -> Self {
        Self { columns: plan.columns.clone(), options: plan.options.clone() }
    }

    /// Adds `cell` to the batch as the mapper's `column`.
    pub fn push(&self, column: usize, cell: &[u8], batch: &mut Batch) -> Result<(), Refusal> {
        let kind = self.columns[column].kind;
        if kind.is_number() && self.options.missing.iter().any(|mark| mark.as_bytes() == cell) {
            return Err(Refusal::Missing);
        }
        let bad = || Failure::job(format!("column {column} does not hold {kind}"));
        let text = || str::from_utf8(cell).map_err(|_| bad());
        match kind {
            Kind::Int => {
                batch.push_field(&text()?.parse::<i64>().map_err(|_| bad())?.to_le_bytes())
            }
            Kind::Float => {
                batch.push_field(&text()?.parse::<f64>().map_err(|_| bad())?.to_le_bytes())
            }
            _ => batch.push_field(cell),
        }
        Ok(())
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Bad(failure)
    }
}
