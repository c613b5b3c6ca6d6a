//! Lines that carry any row through another system's shuffle: a key, a tab and a value, all ASCII.
//!
//! Fields stand between spaces. Numbers are decimal; elsewhere `%` and every byte that is not
//! visible ASCII is `%XX`, and an empty field is `%`.

use std::ops::Range;

use mr_plan::{Failure, Heading, Kind, Place, ReadPlan, Result, WriteOptions};

use crate::{
    Batch, Blob, Row, number, print_field,
    read::{
        Reader, Rows,
        cells::{Cell, CellParser, Refusal},
        lines::LineBuffer,
    },
    write::Encoder,
};

pub struct KeyedEncoder {
    kinds: Vec<Kind>,
    key_fields: usize,
}

pub struct KeyedReader {
    lines: LineBuffer,
    parser: CellParser,
}

impl KeyedEncoder {
    pub fn new(headings: &[Heading], options: &WriteOptions) -> Self {
        let key_fields = options.key_fields.unwrap_or(1).min(headings.len());
        Self { kinds: Heading::kinds(headings), key_fields }
    }
}

impl Encoder for KeyedEncoder {
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        for (index, (&kind, field)) in self.kinds.iter().zip(row.fields()).enumerate() {
            if index == self.key_fields {
                out.push(b'\t');
            } else if index > 0 {
                out.push(b' ');
            }
            match kind {
                // -0 and 0 are one key, so they have to look alike.
                Kind::Float if index < self.key_fields => {
                    print_field(kind, &(f64::from_bits(number(field)) + 0.0).to_le_bytes(), out)?;
                }
                Kind::Int | Kind::Float => print_field(kind, field, out)?,
                _ => escape(field, out),
            }
        }
        out.extend_from_slice(if self.key_fields == self.kinds.len() { b"\t\n" } else { b"\n" });
        Ok(())
    }
}

impl KeyedReader {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        let lines = LineBuffer::open(blob, range, &plan.options)?;
        Ok(Self { lines, parser: CellParser::new(plan) })
    }

    fn push(&self, line: &[u8], batch: &mut Batch) -> Result<(), Refusal> {
        let foreign = || {
            Failure::job("this line was not written as `keyed` with the fields that the job reads")
                .hint("give `mr stream map` and `mr stream reduce` the same job and parameters")
        };
        if !line.contains(&b'\t') {
            return Err(foreign().into());
        }
        let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
        for column in 0..batch.width {
            let field = fields.next().ok_or_else(foreign)?;
            if self.parser.kind(column).is_number() {
                self.parser.push(column, Cell::Text(field), batch)?;
            } else {
                batch.write_field(|out| unescape(field, out)).ok_or_else(foreign)?;
            }
        }
        if fields.next().is_none() { Ok(()) } else { Err(foreign().into()) }
    }
}

impl Reader for KeyedReader {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let has_lines = self.lines.advance(rows.target)?;
        rows.start_at(Place::Text, 0);
        for (at, line) in self.lines.iter() {
            if let Err(refusal) = rows.push_row(at, |batch| self.push(line, batch)) {
                rows.refuse(at, refusal, line.into());
            }
        }
        Ok(has_lines)
    }
}

fn escape(field: &[u8], out: &mut Vec<u8>) {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    if field.is_empty() {
        out.push(b'%');
    }
    for &byte in field {
        if byte.is_ascii_graphic() && byte != b'%' {
            out.push(byte);
        } else {
            out.extend_from_slice(&[b'%', digit(byte >> 4), digit(byte & 15)]);
        }
    }
}

fn unescape(field: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut bytes = if field == b"%" { &[] } else { field }.iter();
    while let Some(&byte) = bytes.next() {
        let mut digit = || char::from(*bytes.next()?).to_digit(16);
        out.push(if byte == b'%' { (digit()? << 4 | digit()?) as u8 } else { byte });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use mr_plan::{InputFormat, OutputFormat};

    use super::*;
    use crate::read::testing::{by_position, sweep, written};

    const COLUMNS: [(&str, Kind); 4] =
        [("a", Kind::Float), ("b", Kind::Text), ("c", Kind::Bytes), ("d", Kind::Int)];

    fn lines(key_fields: usize, rows: &[(f64, &[u8], &[u8], i64)]) -> Vec<u8> {
        let mut batch = Batch::new(4);
        for (a, b, c, d) in rows {
            [&a.to_le_bytes()[..], b, c, &d.to_le_bytes()]
                .iter()
                .for_each(|it| batch.push_field(it));
        }
        let (format, key_fields) = (OutputFormat::Keyed, Some(key_fields));
        written(&WriteOptions { format, key_fields, ..<_>::default() }, &COLUMNS, &batch).unwrap()
    }

    fn read(lines: &[u8]) -> crate::read::testing::Read {
        sweep("f", lines, &by_position(InputFormat::Keyed, &COLUMNS.map(|(_, kind)| kind))).unwrap()
    }

    #[test]
    fn the_key_ends_at_the_only_tab() {
        let row = [(-0.0, &b"a b\t%"[..], &b""[..], -7)];
        assert_eq!(lines(0, &row), b"\t-0 a%20b%09%25 % -7\n");
        assert_eq!(lines(2, &row), b"0 a%20b%09%25\t% -7\n");
        assert_eq!(lines(4, &row), b"0 a%20b%09%25 % -7\t\n");
    }

    #[test]
    fn every_byte_comes_back() {
        let all: Vec<u8> = (0..=255).collect();
        for key_fields in 0..=4 {
            let lines =
                lines(key_fields, &[(f64::NAN, &all, b"", i64::MIN), (0.1, b"%", b"\n", 1)]);
            assert!(lines.is_ascii());
            let first = [b"NaN|", &all[..], b"||-9223372036854775808"].concat();
            assert_eq!(read(&lines).rows, [&first[..], b"0.1|%|\n|1"]);
        }
    }

    #[test]
    fn other_lines_are_bad_rows() {
        let foreign = "was not written as `keyed`";
        read(b"1 a\tb\n1 a\tb 2 3\n1 a b 2\n1 %G0\tb 2\nx a\tb 2\n").assert_rejects(&[
            foreign,
            foreign,
            foreign,
            foreign,
            "not a number",
        ]);
    }
}
