use serde::{Deserialize, Serialize};

use crate::{Column, Failure, Kind, Result, names::spelled};

spelled! {
    InputFormat as "input format" {
        Lines = "lines",
        KeyValue = "kv",
        /// CSV, TSV, JSON lines, Parquet, pairs or a SequenceFile: whichever each file is.
        Table = "table",
        Csv = "csv",
        Tsv = "tsv",
        JsonLines = "jsonl",
        Parquet = "parquet",
        Pairs = "pairs",
        Sequence = "sequence",
        /// Lines that carry any row from `mr stream map` to `mr stream reduce`.
        Keyed = "keyed",
        Files = "files",
        Ranges = "ranges",
    }
}

spelled! {
    #[derive(Default)]
    OutputFormat as "output format" {
        #[default]
        Text = "text",
        Csv = "csv",
        JsonLines = "jsonl",
        Parquet = "parquet",
        Pairs = "pairs",
        Raw = "raw",
        Keyed = "keyed",
    }
}

spelled! {
    Compression as "compression" {
        Gzip = "gzip",
        Zstd = "zstd",
        Bzip2 = "bzip2",
    }
}

/// How to turn a source's files into rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadPlan {
    pub format: InputFormat,
    pub columns: Vec<Column>,
    pub options: ReadOptions,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadOptions {
    /// What ends a record, if not LF, CRLF or CR. Never empty.
    pub delimiter: Option<Vec<u8>>,
    /// What stands between fields. Never empty.
    pub separator: Option<Vec<u8>>,
    /// A WHATWG label, such as `latin1`.
    pub encoding: Option<String>,
    /// Whether a table's first row has names. Only a job that names its columns may leave it open.
    pub header: Option<bool>,
    pub decimal_comma: bool,
    /// Rows with one of these in a number column are skipped.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteOptions {
    pub format: OutputFormat,
    /// What stands between fields, if not the format's usual. Never empty.
    pub separator: Option<Vec<u8>>,
    pub compression: Option<Compression>,
    /// Whether CSV puts `'` before text that a spreadsheet would take for a formula. Until the
    /// user has said, a formula is refused.
    pub escapes_formulas: Option<bool>,
    /// How many fields `keyed` puts before its tab.
    pub key_fields: Option<usize>,
}

impl InputFormat {
    /// The fields of its rows, where the format fixes them.
    pub fn fixed_kinds(self) -> Option<&'static [Kind]> {
        match self {
            Self::Lines => Some(&[Kind::Text]),
            Self::KeyValue => Some(&[Kind::Text, Kind::Text]),
            Self::Files => Some(&[Kind::Text, Kind::Bytes]),
            Self::Ranges => Some(&[Kind::Text, Kind::Int, Kind::Int, Kind::Int]),
            _ => None,
        }
    }
}

impl ReadPlan {
    /// Checks that the format can give these columns. None means those that the format fixes.
    pub fn new(format: InputFormat, columns: &[Column], options: ReadOptions) -> Result<Self> {
        let plan = Self { format, columns: columns.to_vec(), options };
        let problem = match (format.fixed_kinds(), plan.kinds().as_slice()) {
            (Some(given), []) => {
                return Ok(Self {
                    columns: given.iter().map(|&kind| kind.into()).collect(),
                    ..plan
                });
            }
            (None, []) if format == InputFormat::Sequence => {
                return Ok(Self { columns: vec![Kind::Text.into(); 2], ..plan });
            }
            (None, []) => "has columns, but the job names none".into(),
            (Some(given), wanted) if given != wanted => {
                format!("gives {}, but the job reads {}", Kind::list(given), Kind::list(wanted))
            }
            _ => return Ok(plan),
        };
        Err(Failure::usage(format!("format `{format}` {problem}"))
            .hint("leave out --format, or choose one that fits the job"))
    }

    /// For the files that carry one step's rows to the next.
    pub fn pairs(kinds: &[Kind]) -> Self {
        let columns = kinds.iter().map(|&kind| kind.into()).collect();
        Self { format: InputFormat::Pairs, columns, options: ReadOptions::default() }
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.columns.iter().map(|column| column.kind).collect()
    }
}

impl Compression {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
            Self::Bzip2 => ".bz2",
        }
    }
}

impl WriteOptions {
    /// What follows `part-00000`.
    pub fn extension(&self) -> String {
        let compression = self.compression.map_or("", Compression::extension);
        match self.format {
            OutputFormat::Text | OutputFormat::Raw => compression.into(),
            // Parquet compresses its pages, not the file.
            OutputFormat::Parquet => ".parquet".into(),
            format => format!(".{format}{compression}"),
        }
    }
}
