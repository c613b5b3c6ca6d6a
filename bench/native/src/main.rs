//! The parts of the benchmark that Python is too slow for. Every command writes to stdout.

mod baseline;
mod digest;
mod generate;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

use anyhow::{Result, bail};

const USAGE: &str = "usage: bench-native generate KIND COUNT
       bench-native (wordcount | sort) FILE
       bench-native pagerank FILE ITERATIONS
       bench-native digest FILE...";

const BUFFER_BYTES: usize = 1 << 20;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    // As a plain file, since `Stdout` would search every buffer for its last line.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let out = &mut BufWriter::with_capacity(BUFFER_BYTES, stdout);

    match arguments[..] {
        ["generate", "words", bytes] => generate::words(bytes.parse()?, out)?,
        ["generate", "long-words", bytes] => generate::long_words(bytes.parse()?, out)?,
        ["generate", "distinct-words", bytes] => generate::distinct_words(bytes.parse()?, out)?,
        ["generate", "hot-words", bytes] => generate::hot_words(bytes.parse()?, out)?,
        ["generate", "addresses", lines] => generate::addresses(lines.parse()?, out)?,
        ["generate", "wide-table", rows] => generate::wide_table(rows.parse()?, out)?,
        ["generate", "lines", lines] => generate::random_lines(lines.parse()?, out)?,
        ["generate", "table", rows] => generate::table(rows.parse()?, out)?,
        ["generate", "left", lines] => generate::join_left(lines.parse()?, out)?,
        ["generate", "right", lines] => generate::join_right(lines.parse()?, out)?,
        ["generate", "graph", edges] => generate::graph(edges.parse()?, out)?,
        ["wordcount", path] => baseline::wordcount(path, out)?,
        ["sort", path] => baseline::sort(path, out)?,
        ["pagerank", path, iterations] => baseline::pagerank(path, iterations.parse()?, out)?,
        ["digest", ref paths @ ..] => digest::print(paths, out)?,
        _ => bail!(USAGE),
    }
    Ok(out.flush()?)
}
