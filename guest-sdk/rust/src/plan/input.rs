//! The job's input files, and the formats that turn them into rows.

use super::draft::Source;
use super::{Data, to_strings};
use crate::host::plan;
use crate::{BString, Fields, FileRange, Json};
use std::rc::Rc;

/// The files given as one `--input`. Say how to read them, then in what format.
#[derive(Clone)]
pub struct Input {
    name: Option<String>,
    table_format: String,
    settings: Vec<(&'static str, String)>,
}

impl Input {
    /// Each line, without its LF, CRLF or CR.
    pub fn lines(&self) -> Data<BString, ()> {
        self.read("lines", Vec::new())
    }

    /// Lines split in two at the first tab, or else at `<->`. Empty lines are skipped.
    pub fn key_values(&self) -> Data<BString, BString> {
        self.read("kv", Vec::new())
    }

    /// Columns of CSV, TSV, JSON lines, Parquet or pairs: one for each field of `K`, then of `V`.
    pub fn table<K: Fields, V: Fields>(
        &self,
        columns: impl IntoIterator<Item: AsRef<str>>,
    ) -> Data<K, V> {
        let columns = to_strings(columns);
        assert_eq!(columns.len(), K::WIDTH + V::WIDTH, "a table needs a column for each field");
        self.read(&self.table_format, columns)
    }

    /// Each line of JSON, as a serde type.
    pub fn json_lines<T>(&self) -> Data<Json<T>, ()>
    where
        Json<T>: Fields,
    {
        self.read("jsonl", Vec::new())
    }

    /// The typed rows that another job wrote with `--output-format pairs`.
    pub fn pairs<K: Fields, V: Fields>(&self) -> Data<K, V> {
        self.read("pairs", Vec::new())
    }

    /// The name and the content of each file.
    pub fn files(&self) -> Data<BString, Vec<u8>> {
        self.read("files", Vec::new())
    }

    /// The name of a file and a range of it, for each split, for a mapper with its own parser.
    pub fn ranges(&self) -> Data<BString, FileRange> {
        self.read("ranges", Vec::new())
    }

    /// Reads a [`table`](Self::table) as `csv`, `tsv`, `jsonl` or `parquet`, whatever its files
    /// look like. The user's `--format` wins.
    pub fn format(&self, format: &str) -> Self {
        Self { table_format: format.to_owned(), ..self.clone() }
    }

    /// Ends each record at `delimiter` instead of at a line end.
    pub fn delimiter(&self, delimiter: &str) -> Self {
        self.with("delimiter", delimiter)
    }

    /// Splits a key from its value, or one cell from the next, at `separator`.
    pub fn separator(&self, separator: &str) -> Self {
        self.with("separator", separator)
    }

    /// Converts the files to UTF-8 from an encoding such as `latin1`.
    pub fn encoding(&self, encoding: &str) -> Self {
        self.with("encoding", encoding)
    }

    /// Says whether CSV that is read by position starts with a header.
    pub fn header(&self, has_header: bool) -> Self {
        self.with("header", &has_header.to_string())
    }

    /// Reads `1,5` as one and a half.
    pub fn decimal_comma(&self) -> Self {
        self.with("decimal", ",")
    }

    /// Skips the rows of a table where a cell is `text`, such as `n/a`.
    pub fn missing(&self, text: &str) -> Self {
        self.with("missing", text)
    }

    pub(super) fn new(name: Option<&str>) -> Self {
        Self { name: name.map(Into::into), table_format: "table".to_owned(), settings: Vec::new() }
    }

    fn with(&self, setting: &'static str, value: &str) -> Self {
        let mut input = self.clone();
        input.settings.push((setting, value.to_owned()));
        input
    }

    fn read<K: Fields, V: Fields>(&self, format: &str, names: Vec<String>) -> Data<K, V> {
        let (input, format, kinds) = (self.clone(), format.to_owned(), <(K, V)>::kinds());
        Data::passing(Source::Input(Rc::new(Reading { input, format, names, kinds })))
    }
}

/// An input, with the format and the columns to read.
pub struct Reading {
    input: Input,
    format: String,
    /// Empty where columns go by position.
    names: Vec<String>,
    kinds: Vec<&'static str>,
}

impl Reading {
    pub fn declare(&self, step: &plan::Step, entry: Option<&str>) {
        let Self { input, format, names, kinds } = self;
        let column =
            |(at, &kind)| plan::Column { name: names.get::<usize>(at).map(|name| &**name), kind };
        let columns: Vec<_> = kinds.iter().enumerate().map(column).collect();
        let settings: Vec<_> =
            input.settings.iter().map(|(name, value)| (*name, &**value)).collect();
        step.map_input(input.name.as_deref(), format, &columns, &settings, entry);
    }
}
