//! Everything that `mr` says. Text from users, files and guests goes through [`line`] or [`lines`],
//! so that it cannot steer a terminal.

mod explanation;
mod flame;
mod progress;
mod report;
mod summary;

use std::{
    io::{self, BufRead, BufReader, IsTerminal, Read, StdoutLock, Write},
    path::PathBuf,
};

use bstr::ByteSlice;
use mr_plan::{Context, Failure, Result, limits, steers_terminal};

pub use self::{
    explanation::explanation,
    flame::Flame,
    progress::{Progress, unwatched},
    report::{confirm, listing, report, time, token},
    summary::Summary,
};

/// A reader that has gone away is not an error.
pub fn write_stdout(write: impl FnOnce(&mut StdoutLock) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context(|| "cannot write to standard output"),
    }
}

/// A part of a result: exactly as it is, unless a terminal would act on it.
pub fn rows(mut part: impl Read, stdout: &mut StdoutLock) -> io::Result<()> {
    if !stdout.is_terminal() {
        return io::copy(&mut part, stdout).map(drop);
    }
    BufReader::new(part).split(b'\n').try_for_each(|row| writeln!(stdout, "{}", line(row?)))
}

pub fn to_stdout(text: &str) -> Result<()> {
    write_stdout(|stdout| stdout.write_all(text.as_bytes()))
}

/// If this fails, there is nowhere to say so.
pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// JSON itself escapes only the ASCII control characters.
pub fn json(value: &impl serde::Serialize) -> String {
    let mut shown = String::new();
    for c in serde_json::to_string_pretty(value).expect("reports have only string keys").chars() {
        if steers_terminal(c) && c != '\n' {
            shown += &format!("\\u{:04x}", c as u32)
        } else {
            shown.push(c)
        }
    }
    shown + "\n"
}

/// Text on one line, with control characters and bytes that are not UTF-8 spelled out.
pub fn line(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in text.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            if steers_terminal(c) && c != '\t' {
                shown.extend(c.escape_default())
            } else {
                shown.push(c)
            }
        }
        shown += &chunk.invalid().escape_ascii().to_string();
    }
    shown
}

/// Like [`line`], but line breaks stay.
pub fn lines(text: &str) -> String {
    text.as_bytes().split_str("\n").map(line).collect::<Vec<_>>().join("\n")
}

/// The start of a row.
pub fn row(row: &[u8]) -> String {
    const SHOWN: usize = 500;
    match row.split_at_checked(SHOWN) {
        Some((start, rest)) if !rest.is_empty() => {
            let more = if row.len() == limits::MESSAGE_BYTES { " or more" } else { "" };
            format!("{}... ({} bytes{more})", line(start), row.len())
        }
        _ => line(row),
    }
}

/// Indented, with aligned columns.
pub fn table(rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.map(|row| row.into_iter().map(line).collect()).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let align = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        cells.trim_end().to_owned() + "\n"
    };
    rows.iter().map(align).collect()
}

/// `1 file`, `20,000 files`.
pub fn count(number: u64, thing: &str) -> String {
    format!("{} {thing}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

pub fn failure(failure: &Failure) -> String {
    let mut text = format!("error: {}\n", lines(&failure.message).replace('\n', "\n       "));
    let mut detail = |label: &str, value: String| text += &format!("{label:>5}: {value}\n");
    failure.origin.iter().for_each(|origin| detail("at", line(origin.to_string())));
    failure.row.iter().for_each(|bytes| detail("row", row(bytes)));
    failure.task.iter().for_each(|task| detail("in", line(task)));
    if !failure.backtrace.is_empty() {
        detail("trace", failure.backtrace.iter().map(line).collect::<Vec<_>>().join("\n       "));
    }
    failure.hint.iter().for_each(|hint| detail("hint", line(hint)));
    text
}

pub fn skipped(paths: &[PathBuf]) -> String {
    const SHOWN: usize = 3;
    let names: Vec<String> =
        paths.iter().take(SHOWN).map(|path| line(path.as_os_str().as_encoded_bytes())).collect();
    let more = match paths.len().saturating_sub(SHOWN) {
        _ if paths.is_empty() => return String::new(),
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("note: skipping {}{more}; to read one, give it as an --input\n", names.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_steer_a_terminal() {
        assert_eq!(
            super::line(b"\x1b[2Ja\tb\r\n\xc2\x9b\xe9\xc3\xa9"),
            "\\u{1b}[2Ja\tb\\r\\n\\u{9b}\\xe9é"
        );
    }
}
