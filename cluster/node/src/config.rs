//! A node's settings, as its TOML file has them.

use std::{
    fs,
    net::SocketAddr,
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use bytesize::ByteSize;
use mr_plan::{Context, Failure, Result};
use serde::{Deserialize, Deserializer, de::Error};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// A host, or a host and a port. `None` is where it was before, or else loopback.
    pub address: Option<String>,
    /// The first also holds the node's identity, the catalog and scratch files.
    pub data: Vec<PathBuf>,
    pub rack: String,
    pub slots: Option<NonZero<u16>>,
    /// For all its tasks together.
    pub memory: Option<ByteSize>,
    /// These two become the cluster's defaults when the node starts.
    pub block_size: Option<ByteSize>,
    pub copies: Option<u8>,
    /// What blocks and scratch files leave free of each disk.
    pub keep_free: ByteSize,
    /// How long a node may be silent before its blocks are copied anew.
    #[serde(deserialize_with = "duration")]
    pub dead_after: Duration,
    /// How long an unfinished put, and what a job that has ended was given, stay pinned.
    #[serde(deserialize_with = "duration")]
    pub lease_time: Duration,
    /// How long one check of all its blocks takes.
    #[serde(deserialize_with = "duration")]
    pub scrub_every: Duration,
    pub json_log: bool,
    /// Where it serves `/metrics` and `/health`.
    pub metrics: Option<SocketAddr>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            address: None,
            data: Vec::new(),
            rack: "default".into(),
            slots: None,
            memory: None,
            block_size: None,
            copies: None,
            keep_free: ByteSize::mib(256),
            dead_after: Duration::from_secs(60),
            lease_time: Duration::from_secs(30 * 60),
            scrub_every: Duration::from_secs(14 * 24 * 60 * 60),
            json_log: false,
            metrics: None,
        }
    }
}

impl Config {
    pub const PORT: u16 = 7470;

    /// Relative folders start at the file's.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let mut config: Self =
                toml::from_str(&fs::read_to_string(path)?).map_err(Failure::usage)?;
            config.data.iter_mut().for_each(|folder| *folder = path.with_file_name(&*folder));
            config.copies.map_or(Ok(()), mr_model::check_copies)?;
            config.block_size.map(|size| mr_model::check_block_size(size.0)).transpose()?;
            Ok(config)
        };
        read().context(|| format!("cannot read {}", path.display()))
    }
}

fn duration<'de, D: Deserializer<'de>>(text: D) -> Result<Duration, D::Error> {
    humantime::parse_duration(&String::deserialize(text)?).map_err(D::Error::custom)
}
