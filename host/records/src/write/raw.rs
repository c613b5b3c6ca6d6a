use mr_plan::Result;

use super::Encoder;
use crate::Row;

/// Each field's bytes, with nothing between them: for a job that makes a format of its own.
pub struct Raw;

impl Encoder for Raw {
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        row.fields().for_each(|field| out.extend_from_slice(field));
        Ok(())
    }
}
