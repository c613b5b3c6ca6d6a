use base64::prelude::{BASE64_STANDARD, Engine};
use mr_plan::{Heading, Kind, Result};

use super::{Encoder, checked};
use crate::{Row, json, number, print_field};

/// An object for each row.
pub struct JsonLines {
    /// Each column, and what comes before its value: `{"name":` or `,"name":`.
    columns: Vec<(Heading, Vec<u8>)>,
}

impl JsonLines {
    pub fn new(headings: &[Heading]) -> Self {
        let column = |(index, heading): (usize, &Heading)| {
            let mut lead = vec![if index == 0 { b'{' } else { b',' }];
            json::push_string(&heading.name, &mut lead);
            lead.push(b':');
            (heading.clone(), lead)
        };
        Self { columns: headings.iter().enumerate().map(column).collect() }
    }
}

impl Encoder for JsonLines {
    #[inline]
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        for ((heading, lead), field) in self.columns.iter().zip(row.fields()) {
            out.extend_from_slice(lead);
            match heading.kind {
                Kind::Text => json::push_string(checked::text(heading, field)?, out),
                Kind::Bytes => json::push_string(&BASE64_STANDARD.encode(field), out),
                Kind::Int => print_field(Kind::Int, field, out)?,
                Kind::Float => json::push_float(f64::from_bits(number(field)), out),
                Kind::Json | Kind::Msgpack => checked::push_json(heading, field, out)?,
            }
        }
        out.extend(b"}\n");
        Ok(())
    }
}
