//! Files that a reader of lines would take without complaint, and turn into nonsense.

use mr_plan::{Failure, InputFormat, ReadOptions, Result};

use super::{compressed, key_value::SEPARATORS, parquet, sequence, text};
use crate::{Blob, pairs, print::excerpt};

const LOOK_BYTES: u64 = 4096;

/// A delimiter or a separator says that the user knows what the file holds.
pub fn check(blob: &Blob, format: InputFormat, options: &ReadOptions) -> Result<()> {
    if !matches!(format, InputFormat::Lines | InputFormat::KeyValue) || options.delimiter.is_some()
    {
        return Ok(());
    }
    check_is_text(&compressed::start(blob, 8)?)?;
    if format == InputFormat::Lines || options.separator.is_some() {
        return Ok(());
    }
    let (start, _) = text::start(blob, LOOK_BYTES, options)?;
    let is_whole = (start.len() as u64) < LOOK_BYTES;
    let start = String::from_utf8_lossy(&start).replace("\r\n", "\n");
    let end = if is_whole { start.len() } else { start.rfind(['\r', '\n']).unwrap_or(0) };
    let whole_lines = start[..end].trim_end_matches(['\r', '\n']);
    let lines: Vec<&str> =
        whole_lines.trim_start_matches(['\r', '\n']).split(['\r', '\n']).collect();
    match SEPARATORS.into_iter().find(|separator| start.contains(separator)) {
        Some(separator) => check_title(&lines, separator).and(check_quotes(&lines, separator)),
        None => check_other_separators(&lines),
    }
}

fn check_is_text(start: &[u8]) -> Result<()> {
    const AS_TABLE: &str = "give --format table, or have the job that wrote it write text";
    const UNPACK: &str = "unpack it first; mr unpacks gzip, zstd and bzip2";
    let (what, hint) = match start {
        _ if pairs::is_pairs(start) => ("a pairs", AS_TABLE),
        _ if parquet::is_parquet(start) => ("a Parquet", AS_TABLE),
        _ if sequence::is_sequence(start) => ("a Hadoop sequence", "give --format sequence"),
        [b'P', b'K', 3, 4, ..] => ("a zip", "unpack it first, or save a workbook as text"),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("an xz", UNPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("a 7z", UNPACK),
        [0x04, 0x22, 0x4d, 0x18, ..] => ("an LZ4", UNPACK),
        _ => return Ok(()),
    };
    Err(Failure::job(format!("this is {what} file, but the job reads lines of text")).hint(hint))
}

/// Keys without values are fine, unless every line looks as if it had another separator.
fn check_other_separators(lines: &[&str]) -> Result<()> {
    let is_everywhere = |&other: &char| holds_for_all(lines, |line| line.contains(other));
    let Some(other) = [';', '|', ',', ' '].into_iter().find(is_everywhere) else { return Ok(()) };
    Err(Failure::job("its lines have no tab or `<->` between key and value")
        .hint(format!(r"give --separator '{other}', or --separator '\t' if they are only keys")))
}

/// A title has no value, unlike all that follows, and is several words or stands apart.
fn check_title(lines: &[&str], separator: &str) -> Result<()> {
    let has_value = |line: &str| cut(line).is_some_and(|(_, value)| !value.trim().is_empty());
    let (above, rows) = lines.split_at(lines.iter().take_while(|line| !has_value(line)).count());
    let [first, others @ ..] = above else { return Ok(()) };
    let is_words = cut(first).is_none() && first.trim().contains(' ');
    let stands_apart = !first.trim().is_empty() && others.iter().any(|line| line.trim().is_empty());
    if (is_words || stands_apart) && rows.len() > 1 && holds_for_all(rows, has_value) {
        let (title, separator) = (excerpt(first.trim().as_bytes()), separator.escape_debug());
        return Err(Failure::job(format!("its first line, `{title}`, looks like a title"))
            .hint(format!("remove it; if it is a key, give --separator '{separator}'")));
    }
    Ok(())
}

/// Quotes may be a part of the keys, as in JSON, or a spreadsheet's wrapping.
fn check_quotes(lines: &[&str], separator: &str) -> Result<()> {
    let has_quoted_key =
        |line: &str| cut(line).is_some_and(|(key, _)| matches!(key.as_bytes(), [b'"', .., b'"']));
    if holds_for_all(lines, has_quoted_key) {
        let separator = separator.escape_debug();
        return Err(Failure::job("its keys are in quotes").hint(format!(
            "save it without them, or give --format tsv with --header true or false; \
             to keep them, give --separator '{separator}'"
        )));
    }
    Ok(())
}

/// As the reader does.
fn cut(line: &str) -> Option<(&str, &str)> {
    SEPARATORS.into_iter().find_map(|separator| line.split_once(separator))
}

/// Blank lines do not count, and there must be others.
fn holds_for_all(lines: &[&str], test: impl Fn(&str) -> bool) -> bool {
    let mut filled = lines.iter().filter(|line| !line.trim().is_empty()).peekable();
    filled.peek().is_some() && filled.all(|line| test(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::testing::{assert_fails, plan, sweep};

    #[test]
    fn a_title_or_quotes_are_refused_until_the_separator_is_given() {
        for (content, says, first) in [
            ("Sales report\na\t1\nb\t2\n", "`Sales report`, looks like a title", "Sales report|"),
            ("Sales\t\r\n\t\r\na\t1\r\nb\t2\r\n", "`Sales`, looks like a title", "Sales|"),
            ("# from\n# here\na\t1\nb\t2\n", r"give --separator '\t'", "# from|"),
            ("\"a\"\t\"1\"\n\"b\"\t2\n", "its keys are in quotes", "\"a\"|\"1\""),
        ] {
            let mut plan = plan(InputFormat::KeyValue, &[]);
            assert_fails(sweep("f", content.as_bytes(), &plan), says);
            plan.options.separator = Some("\t".into());
            assert_eq!(sweep("f", content.as_bytes(), &plan).unwrap().text()[0], first);
        }
    }

    #[test]
    fn keys_that_only_happen_to_lack_a_value_or_to_have_quotes_are_data() {
        for content in [
            "a\r\nb\t1\r\nc\t2\r\n",
            "a b\t\nc\t1\nd\t2\n",
            "a b\nc\t1\nd e\n",
            "a b<->1\nc\t1\nd\t2\n",
            "\"a\"\t1\n\"b\"\t2\nc\t3",
            "\"a\"\t1\nb\t2\nc\t3\n",
        ] {
            let read = sweep("f", content.as_bytes(), &plan(InputFormat::KeyValue, &[]));
            assert_eq!(read.unwrap().rows.len(), 3, "{content:?}");
        }
    }
}
