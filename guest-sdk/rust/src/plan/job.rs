//! What `main` starts from.

use super::draft::Source;
use super::{Data, Input};
use crate::buffer::Buffer;
use crate::fields::Layout;
use crate::host::plan;
use crate::{Emit, Fields, Folders, Out, Outcome, Output, SideFile, Task};
use std::ops::Deref;
use std::rc::Rc;

/// The job that `main` declares. It is also the [`Input`] given as a plain `--input PATH`, so
/// `job.lines()` reads that.
pub struct Job {
    unnamed: Input,
}

impl Job {
    /// The input given as `--input NAME=PATH`.
    pub fn input(&self, name: &str) -> Input {
        Input::new(Some(name))
    }

    /// The names of all such inputs.
    pub fn input_names(&self) -> Vec<String> {
        plan::inputs()
    }

    /// Starts a step that has no input, and calls `mapper` once in each of its tasks.
    /// `None` asks for a task for each slot.
    pub fn generate<K: Fields, V: Fields, R: Outcome>(
        &self,
        tasks: Option<u32>,
        mapper: impl FnOnce(Task, &mut Out<K, V>) -> R + 'static,
    ) -> Data<K, V> {
        Data::mapping(vec![Source::Nothing { tasks }], |out| mapper(Task::current(), out))
    }

    /// A few rows that `main` has at hand.
    pub fn rows<A: Emit, B: Emit>(
        &self,
        rows: impl IntoIterator<Item = (A, B)>,
    ) -> Data<A::Owned, B::Owned> {
        Data::passing(Source::Rows(Rc::new(Buffer::of_rows(rows))))
    }

    /// The file given as `--side NAME=PATH`.
    pub fn side_file(&self, name: &str) -> SideFile {
        SideFile { name: name.to_owned() }
    }

    /// Declares a subfolder of the result. `columns` names its fields, or is empty.
    pub fn output<K: Fields, V: Fields>(&self, name: &str, columns: &[&str]) -> Output<K, V> {
        plan::output(name, Layout::of::<K, V>().schema(), columns);
        Output::new(name)
    }

    /// Declares subfolders of `parent` whose names are chosen as rows are emitted.
    pub fn folders<K: Fields, V: Fields>(&self, parent: &str, columns: &[&str]) -> Folders<K, V> {
        self.output::<K, V>(&format!("{parent}/*"), columns);
        Folders(Output::new(parent))
    }

    pub(crate) fn new() -> Self {
        Self { unnamed: Input::new(None) }
    }
}

impl Deref for Job {
    type Target = Input;

    fn deref(&self) -> &Input {
        &self.unnamed
    }
}
