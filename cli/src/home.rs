use std::path::PathBuf;

use etcetera::BaseStrategy;
use mr_plan::{Failure, Result};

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
