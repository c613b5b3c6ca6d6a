//! Input formats, field kinds and outputs.

use crate::numbers;
use mr::prelude::*;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, Seek, SeekFrom};

crate::cases![
    lines,
    origins,
    utf8,
    key_values,
    delimited,
    table,
    lenient_table,
    json_lines,
    files,
    ranges,
    pairs_out,
    pairs_in,
    awkward_key,
    raw,
    outputs,
    side_lines,
];

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    name: String,
    size: i64,
}

/// A key and a value with a field of every kind.
type Kinds = ((BString, Desc<i64>), (f64, Vec<u8>, Json<Item>, Msgpack<Item>));

/// The lines as a mapper gets them.
fn lines(job: &Job) -> Result<()> {
    job.lines().map(|line, out| out.emit(line, ())).publish()
}

/// `file<TAB>offset<TAB>line`.
fn origins(job: &Job) -> Result<()> {
    let placed = job.lines().map(|line, out| {
        let origin = mr::origin();
        out.emit((origin.file, origin.offset), line);
    });
    placed.publish()
}

/// The lines in upper case. One that is not UTF-8 is a bad row.
fn utf8(job: &Job) -> Result<()> {
    job.lines()
        .map(|line, out| line.to_str().map(|line| out.emit(line.to_uppercase(), ())))
        .publish()
}

/// Key-value lines, passed through as the columns `key` and `value`.
fn key_values(job: &Job) -> Result<()> {
    job.key_values().columns(["key", "value"]).publish()
}

/// Latin-1 records of `key=value`, each ended by `;`.
fn delimited(job: &Job) -> Result<()> {
    job.encoding("latin1").delimiter(";").separator("=").key_values().publish()
}

/// A table's columns `name` (text), `size` (int) and `price` (float).
fn table(job: &Job) -> Result<()> {
    read_table(job)
}

/// The same from CSV with decimal commas, without the rows that hold `n/a`.
fn lenient_table(job: &Job) -> Result<()> {
    read_table(&job.format("csv").decimal_comma().missing("n/a"))
}

/// Lines of `{"name": ..., "size": ...}` as `name<TAB>size`, by way of a MessagePack value.
fn json_lines(job: &Job) -> Result<()> {
    let packed = job.json_lines::<Item>().map(|Json(item), out| out.emit(item.size, Msgpack(item)));
    let unpacked = packed.reduce(|_, items, out| {
        items.for_each(|Msgpack(item)| out.emit(item.name, item.size));
    });
    unpacked.publish()
}

/// `file<TAB>size`.
fn files(job: &Job) -> Result<()> {
    job.files().map(|(name, content), out| out.emit(name, content.len() as i64)).publish()
}

/// The lines of files with LF line ends, by the job's own parser.
fn ranges(job: &Job) -> Result<()> {
    let parsed = job.ranges().map(|(_, range), out| {
        let mut file = range.open();
        // A line belongs to the range that it starts in.
        if range.start > 0 {
            file.seek(SeekFrom::Current(-1))?;
            file.skip_until(b'\n')?;
        }
        while file.stream_position()? < range.end {
            let mut line = Vec::new();
            file.read_until(b'\n', &mut line)?;
            out.emit(Text::new(line.trim_suffix(b"\n")), ());
        }
        Ok(())
    });
    parsed.publish()
}

/// From lines of `key number`, rows of [`Kinds`], by default as pairs.
fn pairs_out(job: &Job) -> Result<()> {
    let rows = numbers(job).map(|(key, size), out| {
        let item = Item { name: key.to_string(), size };
        let value = (size as f64 / 2.0, key.as_bytes(), Json(item.clone()), Msgpack(item));
        out.emit((key, Desc(size)), value);
    });
    let columns = ["key", "number", "half", "bytes", "json", "msgpack"];
    rows.set("output-format", "pairs").columns(columns).publish()
}

/// From what `pairs_out` wrote, `key<TAB>number`. A row that has changed is a bad row.
fn pairs_in(job: &Job) -> Result<()> {
    let checked = job.pairs::<Kinds, ()>().map(|((key, Desc(size)), value), out| {
        let (half, bytes, Json(json), Msgpack(msgpack)) = value;
        ensure!(half == size as f64 / 2.0 && key == bytes, "a plain field changed");
        ensure!(json.size == size && msgpack.size == size, "a serialized field changed");
        out.emit(key, size);
        Ok(())
    });
    checked.publish()
}

/// With no input, one row whose key holds a tab and a newline.
fn awkward_key(job: &Job) -> Result<()> {
    job.rows([("p\tq\nr", 1)]).columns(["key", "value"]).publish()
}

/// The contents of the files, joined.
fn raw(job: &Job) -> Result<()> {
    job.files().map(|(_, content), out| out.emit(content, ())).set("output-format", "raw").publish()
}

/// From lines of `key number`: the sums, with the negative rows in `negative` (from the mappers)
/// and each sum also in `key/KEY` (from the reducers).
fn outputs(job: &Job) -> Result<()> {
    let negative = job.output("negative", &["key", "number"]);
    let by_key = job.folders("key", &["sum"]);
    let rows = numbers(job).map(move |(key, number), out| {
        if number < 0 {
            negative.emit(key, number);
        }
        out.emit(key, number);
    });
    let sums = rows.reduce(move |key, numbers, out| {
        let sum: i64 = numbers.sum();
        by_key.emit(key, sum, ());
        out.emit(key, sum);
    });
    sums.columns(["key", "sum"]).publish()
}

/// With no input, the lines of the side file `text`, read by the driver.
fn side_lines(job: &Job) -> Result<()> {
    let lines = job.side_file("text").open().lines().collect::<Result<Vec<_>, _>>()?;
    job.rows(lines.iter().map(|line| (line, ()))).publish()
}

fn read_table(input: &mr::Input) -> Result<()> {
    let columns = ["name", "size", "price"];
    input.table::<BString, (i64, f64)>(columns).columns(columns).publish()
}
