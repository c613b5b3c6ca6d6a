//! Fields for the formats that promise UTF-8 and valid JSON to whoever reads them.

use mr_plan::{Failure, Heading, Kind, Result};

use crate::{json, print_field};

#[inline]
pub fn text<'a>(heading: &Heading, field: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(field).map_err(|_| {
        Failure::job(format!("column `{}` holds text that is not UTF-8", heading.name)).hint(
            "give the input's --encoding, or use --output-format csv or pairs, which hold any bytes",
        )
    })
}

/// Appends a `json` or `msgpack` field as JSON on one line.
pub fn push_json(heading: &Heading, field: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if heading.kind == Kind::Msgpack {
        return print_field(Kind::Msgpack, field, out);
    }
    let value = json::validated(field).map_err(|error| {
        let (name, problem) = (&heading.name, json::problem(&error));
        Failure::job(format!("column `{name}` is not valid JSON: {problem}"))
            .hint("let the job emit it as text")
    })?;
    // Inside a string, valid JSON has its line breaks escaped.
    out.extend(value.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
    Ok(())
}
