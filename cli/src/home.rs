use std::{
    fs, io,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use mr_plan::{Context, Failure, Result};

/// Where `mr` keeps its own files: all under `MR_HOME`, or in the platform's usual folders.
pub struct Home {
    /// What can be deleted whenever no job runs.
    pub cache: PathBuf,
    pub data: PathBuf,
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(home) = std::env::var_os("MR_HOME").filter(|home| !home.is_empty()) {
            let home = std::path::absolute(home)?;
            return Ok(Self { cache: home.clone(), data: home });
        }
        let usual = etcetera::choose_base_strategy().map_err(|error| {
            Failure::system(error).hint("set MR_HOME to a folder for mr's files")
        })?;
        Ok(Self { cache: usual.cache_dir().join("mr"), data: usual.data_dir().join("mr") })
    }
}

/// One of `mr`'s own files. `None` if it has not been written yet.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let read = || match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => parse(&text?).map(Some),
    };
    read().context(|| format!("cannot read {}", path.display()))
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path, |text| serde_json::from_str(text).map_err(Failure::job))
}
