use mr::prelude::*;
use regex::bytes::Regex;

/// Keeps the lines that match a pattern, in the order of the input.
#[mr::main]
fn main(
    job: &Job,
    /// A regular expression.
    pattern: Regex,
) -> Result<()> {
    let finder = across_lines(&pattern)?;
    let find = move |lines: &[u8]| finder.find(lines).map(|found| found.range());
    let matches = job.lines().map_found(find, move |line, out| {
        if pattern.is_match(&line) {
            out.emit(line, ());
        }
    });
    matches.publish()
}

/// A pattern for searching many lines at once, which matches wherever `pattern` does in one.
fn across_lines(pattern: &Regex) -> Result<Regex> {
    let multi_line = format!("(?mR){pattern}");
    let mut parser = regex_syntax::ParserBuilder::new().utf8(false).build();
    let anchors = parser.parse(&multi_line)?.properties().look_set();
    // Anchors such as `\A` hold only in a line on its own, so then every line is a find.
    let line_by_line = anchors.contains_anchor_haystack() || anchors.contains_anchor_lf();
    Ok(Regex::new(if line_by_line { "" } else { &multi_line })?)
}
