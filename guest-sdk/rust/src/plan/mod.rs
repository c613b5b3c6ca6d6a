//! What `main` builds: inputs, datasets, and the steps between them.

mod broadcast;
mod data;
mod draft;
pub mod folds;
mod input;
mod job;
mod results;
mod shuffle;

pub use broadcast::Broadcast;
pub use data::Data;
pub use input::Input;
pub use job::Job;

fn as_strs(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

fn to_strings(names: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect()
}
