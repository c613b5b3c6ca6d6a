use mr_plan::{Heading, Kind, Result};

use super::{frame, rows};
use crate::{BATCH_TARGET, Row, write::Encoder};

pub struct PairsEncoder {
    kinds: Vec<Kind>,
    payload: Vec<u8>,
}

impl PairsEncoder {
    pub fn new(headings: &[Heading], out: &mut Vec<u8>) -> Self {
        frame::push(out, frame::HEADER, &frame::encode_header(headings));
        Self { kinds: Heading::kinds(headings), payload: Vec::new() }
    }

    fn end_frame(&mut self, out: &mut Vec<u8>) {
        frame::push(out, frame::ROWS, &self.payload);
        self.payload.clear();
    }
}

impl Encoder for PairsEncoder {
    #[inline]
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        rows::push_row(&self.kinds, row, &mut self.payload);
        if self.payload.len() >= BATCH_TARGET {
            self.end_frame(out);
        }
        Ok(())
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        if !self.payload.is_empty() {
            self.end_frame(out);
        }
        frame::push(out, frame::END, &[]);
    }
}
