//! Which format a file given as a `table` has.

use mr_plan::{Compression, InputFormat, ReadOptions, ReadPlan, Result};

use super::{compressed, parquet, sequence, text};
use crate::{Blob, pairs};

/// Enough to get past blank lines to the first record.
const LOOK_BYTES: u64 = 4096;

/// The plan's format, with `table` resolved for this file.
pub fn format_of(blob: &Blob, plan: &ReadPlan) -> Result<InputFormat> {
    if plan.format != InputFormat::Table {
        return Ok(plan.format);
    }
    let start = compressed::start(blob, 8)?;
    if pairs::is_pairs(&start) {
        return Ok(InputFormat::Pairs);
    }
    if parquet::is_parquet(&start) {
        return Ok(InputFormat::Parquet);
    }
    if sequence::is_sequence(&start) {
        return Ok(InputFormat::Sequence);
    }
    by_name(&blob.file.name).map_or_else(|| by_text(blob, &plan.options), Ok)
}

fn by_name(name: &str) -> Option<InputFormat> {
    let name = name.to_ascii_lowercase();
    let plain = Compression::ALL.iter().find_map(|codec| name.strip_suffix(codec.extension()));
    Some(match plain.unwrap_or(&name).rsplit_once('.')?.1 {
        "csv" => InputFormat::Csv,
        "tsv" | "tab" => InputFormat::Tsv,
        "jsonl" | "ndjson" | "json" => InputFormat::JsonLines,
        // Their content would have told, so their readers will say what is wrong.
        "parquet" => InputFormat::Parquet,
        "pairs" => InputFormat::Pairs,
        _ => return None,
    })
}

/// The CSV reader finds its separator by itself, tabs included.
fn by_text(blob: &Blob, options: &ReadOptions) -> Result<InputFormat> {
    let (start, _) = text::start(blob, LOOK_BYTES, options)?;
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    Ok(match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{')) => InputFormat::JsonLines,
        _ => InputFormat::Csv,
    })
}
