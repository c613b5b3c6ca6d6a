//! The settings that a driver's `set` and the command line's `--set` share.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use bstr::ByteVec;
use serde::{Deserialize, Serialize};

use crate::{
    Context, Failure, InputFormat, ReadOptions, Result, WriteOptions, check_name, fold::parse_call,
    limits, names::spelled, unknown_name,
};

/// The settings of one step or one source. `None` leaves the choice to the engine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub name: Option<String>,
    pub reducers: Option<u32>,
    pub partition_by: Option<PartitionBy>,
    pub sort_values: bool,
    pub split_size: Option<u64>,
    pub shuffle_memory: Option<u64>,
    pub combine_runs: Option<u32>,
    pub format: Option<InputFormat>,
    pub read: ReadOptions,
    pub write: WriteOptions,
}

/// One setting with a value that is known to parse.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(Setting, String)")]
pub struct Assignment {
    setting: Setting,
    value: String,
}

spelled! {
    Setting as "setting" {
        Name = "name",
        Reducers = "reducers",
        PartitionBy = "partition-by",
        SortValues = "sort-values",
        SplitSize = "split-size",
        ShuffleMemory = "shuffle-memory",
        CombineRuns = "combine-runs",
        Format = "format",
        Delimiter = "delimiter",
        Separator = "separator",
        Encoding = "encoding",
        Header = "header",
        Decimal = "decimal",
        Missing = "missing",
        OutputFormat = "output-format",
        OutputSeparator = "output-separator",
        Compress = "compress",
        EscapeFormulas = "escape-formulas",
        KeyedFields = "keyed-fields",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartitionBy {
    Hash,
    /// The hash of this many leading key fields.
    Prefix(usize),
    /// Sampled bounds, for a total order.
    Range,
    /// A number that the mapper puts before each row.
    Index,
}

impl Assignment {
    pub fn new(setting: Setting, value: &str) -> Result<Self> {
        Settings::default().set(setting, value).context(|| format!("setting `{setting}`"))?;
        Ok(Self { setting, value: value.into() })
    }

    pub fn setting(&self) -> Setting {
        self.setting
    }
}

impl TryFrom<(Setting, String)> for Assignment {
    type Error = Failure;

    fn try_from((setting, value): (Setting, String)) -> Result<Self> {
        Self::new(setting, &value)
    }
}

impl Settings {
    /// Later assignments win.
    pub fn from_assignments<'a>(assignments: impl IntoIterator<Item = &'a Assignment>) -> Self {
        let mut settings = Self::default();
        for Assignment { setting, value } in assignments {
            settings.set(*setting, value).expect("`Assignment::new` has parsed it");
        }
        settings
    }

    fn set(&mut self, setting: Setting, value: &str) -> Result<()> {
        check_name("a setting's value", value)?;
        match setting {
            Setting::Name => self.name = Some(value.into()),
            Setting::Reducers => self.reducers = Some(parse_number(value, 1..=limits::REDUCERS)?),
            Setting::PartitionBy => self.partition_by = Some(value.parse()?),
            Setting::SortValues => self.sort_values = parse_choice(value, "false", "true")?,
            Setting::SplitSize => self.split_size = Some(parse_size(value)?),
            Setting::ShuffleMemory => self.shuffle_memory = Some(parse_size(value)?),
            Setting::CombineRuns => self.combine_runs = Some(parse_number(value, 0..=10)?),
            Setting::Format => self.format = Some(value.parse()?),
            Setting::Delimiter => self.read.delimiter = Some(unescape(value)?),
            Setting::Separator => self.read.separator = Some(unescape(value)?),
            Setting::Encoding => self.read.encoding = Some(value.into()),
            Setting::Header => self.read.header = Some(parse_choice(value, "false", "true")?),
            Setting::Decimal => self.read.decimal_comma = parse_choice(value, ".", ",")?,
            Setting::Missing => self.read.missing.push(value.into()),
            Setting::OutputFormat => self.write.format = value.parse()?,
            Setting::OutputSeparator => self.write.separator = Some(unescape(value)?),
            Setting::Compress if value == "none" => self.write.compression = None,
            Setting::Compress => self.write.compression = Some(value.parse()?),
            Setting::KeyedFields => {
                self.write.key_fields =
                    Some(parse_number(value, 0..=limits::FIELDS as u32)? as usize);
            }
            Setting::EscapeFormulas => {
                self.write.escapes_formulas = Some(parse_choice(value, "false", "true")?)
            }
        }
        Ok(())
    }
}

/// Reads a size such as `4096`, `64MiB` or `1.5GB`.
pub fn parse_size(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(bytesize::ByteSize(bytes @ 1..)) => Ok(bytes),
        _ => Err(Failure::usage(format!("`{text}` is not a size above zero, such as 64MiB"))),
    }
}

/// A size as messages show it: `64.0 MiB`.
pub fn show_size(bytes: u64) -> impl fmt::Display {
    bytesize::ByteSize(bytes)
}

fn parse_number(text: &str, range: RangeInclusive<u32>) -> Result<u32> {
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        Failure::usage(format!(
            "`{text}` is not a number from {} to {}",
            range.start(),
            range.end()
        ))
    })
}

fn parse_choice(text: &str, no: &str, yes: &str) -> Result<bool> {
    if text != no && text != yes {
        return Err(Failure::usage(format!("`{text}` is neither `{no}` nor `{yes}`")));
    }
    Ok(text == yes)
}

/// Resolves `\t`, `\n`, `\r`, `\0`, `\\` and `\xNN`, which are hard to type in a shell.
pub fn unescape(text: &str) -> Result<Vec<u8>> {
    if text.is_empty() {
        return Err(Failure::usage("it cannot be empty"));
    }
    Ok(Vec::unescape_bytes(text))
}

impl FromStr for PartitionBy {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        match (text, parse_call(text)) {
            ("hash", _) => Ok(Self::Hash),
            ("range", _) => Ok(Self::Range),
            ("index", _) => Ok(Self::Index),
            (_, Some(("prefix", fields))) => Ok(Self::Prefix(fields)),
            _ => Err(unknown_name("partitioning", text, ["hash", "range", "prefix(N)", "index"])),
        }
    }
}

impl fmt::Display for PartitionBy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hash => f.write_str("hash"),
            Self::Prefix(fields) => write!(f, "prefix({fields})"),
            Self::Range => f.write_str("range"),
            Self::Index => f.write_str("index"),
        }
    }
}
