use mr::bstr::Finder;
use mr::prelude::*;
use regex::bytes::Regex;
use regex_syntax::hir::literal::Extractor;

/// Keeps the lines that match a pattern, in the order of the input.
#[mr::main]
fn main(
    job: &Job,
    /// A regular expression.
    pattern: Regex,
) -> Result<()> {
    let matches = job.lines().map_found(across_lines(&pattern)?, move |line, out| {
        if pattern.is_match(&line) {
            out.emit(line, ());
        }
    });
    matches.publish()
}

/// A search of many lines at once, which finds something wherever `pattern` matches in one.
fn across_lines(
    pattern: &Regex,
) -> Result<impl Fn(&[u8]) -> Option<std::ops::Range<usize>> + use<>> {
    let multi_line = format!("(?mR){pattern}");
    let syntax = regex_syntax::ParserBuilder::new().utf8(false).build().parse(&multi_line)?;
    let anchors = syntax.properties().look_set();
    // Anchors such as `\A` hold only in a line on its own, so then every line is a find.
    let line_by_line = anchors.contains_anchor_haystack() || anchors.contains_anchor_lf();
    let regex = Regex::new(if line_by_line { "" } else { &multi_line })?;

    // Where all matches start alike, it is quicker to look for just that.
    let starts = Extractor::new().extract(&syntax);
    let start = Finder::new(starts.longest_common_prefix().unwrap_or_default()).into_owned();
    Ok(move |lines: &[u8]| match start.needle().len() {
        0 | 1 => regex.find(lines).map(|found| found.range()),
        length => start.find(lines).map(|at| at..at + length),
    })
}
