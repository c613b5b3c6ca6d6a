//! What can be told of a module without compiling it.

use serde::{Deserialize, Serialize};

use crate::names::spelled;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Anatomy {
    pub purpose: ModulePurpose,
    /// Or else it is a core module.
    pub is_component: bool,
    /// The languages and tools that it says it was made with.
    pub producers: Vec<String>,
    /// Interfaces, and the names of what is not part of one.
    pub exports: Vec<String>,
    /// Interfaces, and `module.name` for what is not part of one.
    pub imports: Vec<String>,
    /// What its own memories take from the start.
    pub memory: u64,
}

spelled! {
    ModulePurpose as "kind of module" {
        Job = "job",
        Command = "command",
        Other = "other",
    }
}
