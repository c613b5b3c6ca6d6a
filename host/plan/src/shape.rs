//! The ways to run a module: as the job that it is, as half of that, or as a command.

use serde::{Deserialize, Serialize};

use crate::{Declaration, Failure, FileRef, Result, Schema, Streamed, limits};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Shape {
    #[default]
    Whole,
    Half(Streamed),
    /// The module is the mapper.
    Commands(Commands),
}

/// WASI commands that pass each other lines, as in Hadoop Streaming.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commands {
    pub combiner: Option<FileRef>,
    pub reducer: Option<FileRef>,
    /// What stands between a line's fields.
    pub separator: Vec<u8>,
    /// How many of them are its key.
    pub key_fields: usize,
}

impl Shape {
    /// The modules that it needs beside the job's own.
    pub fn modules(&self) -> impl Iterator<Item = &FileRef> {
        let commands = if let Self::Commands(commands) = self { Some(commands) } else { None };
        commands.into_iter().flat_map(|given| given.combiner.iter().chain(&given.reducer))
    }

    pub fn modules_mut(&mut self) -> impl Iterator<Item = &mut FileRef> {
        let commands = if let Self::Commands(commands) = self { Some(commands) } else { None };
        commands.into_iter().flat_map(|given| given.combiner.iter_mut().chain(&mut given.reducer))
    }
}

impl Default for Commands {
    fn default() -> Self {
        Self { combiner: None, reducer: None, separator: b"\t".into(), key_fields: 1 }
    }
}

impl Commands {
    /// What stands in for a driver. Lines are cut into fields only to be shuffled.
    pub fn declaration(&self) -> Result<Declaration> {
        if self.separator.is_empty() || !(1..limits::FIELDS).contains(&self.key_fields) {
            let most = limits::FIELDS - 1;
            return Err(Failure::usage(format!(
                "commands need a separator, and 1 to {most} key fields"
            )));
        }
        let line = Schema::text(1, 0);
        let mut declaration = match self.reducer {
            Some(_) => {
                Declaration::single_step(Schema::text(self.key_fields, 1), Some(line.clone()))
            }
            None => Declaration::single_step(line.clone(), None),
        };
        declaration.steps[0].combiner = self.combiner.as_ref().map(|_| String::new());
        declaration.publications[0].headings = line.headings(&["line".into()])?;
        Ok(declaration)
    }
}
