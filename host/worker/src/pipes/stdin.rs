//! A task's rows, or its keys and values, as lines.

use mr_plan::{Commands, FileRef, Result};
use mr_records::{Groups, print_field};
use mr_sandbox::TaskIo;

use crate::guest_task::{Flow, GuestTask};

#[derive(Default)]
pub struct Stdin {
    separator: Vec<u8>,
    lines: Vec<u8>,
    taken: usize,
    /// Where `lines` are from, and which file the running command was started for.
    source: Option<FileRef>,
    current: Option<FileRef>,
    /// The keys and values in hand, and how many of each have been made lines.
    groups: Groups,
    keys_done: usize,
    values_done: usize,
    /// The latest key with a separator, and how many of its values are left in `groups`.
    key: Vec<u8>,
    values_left: u32,
    /// The next piece of that key's values, if it has more.
    piece: Option<usize>,
}

impl Stdin {
    pub fn new(plan: &Commands) -> Self {
        Self { separator: plan.separator.clone(), ..Self::default() }
    }

    pub fn start(&mut self, task: &mut GuestTask) -> Result<()> {
        self.refill(task)?;
        self.current.clone_from(&self.source);
        Ok(())
    }

    /// The file that a mapper reads.
    pub fn file(&self) -> Option<&FileRef> {
        self.current.as_ref()
    }

    /// Skips what a mapper has left of its file. False if there is no other.
    pub fn next_file(&mut self, task: &mut GuestTask) -> Result<bool> {
        while self.current.is_some() && self.source == self.current && self.refill(task)? {}
        Ok(std::mem::replace(&mut self.current, self.source.clone()) != self.source)
    }

    pub fn read(&mut self, task: &mut GuestTask, buffer: &mut [u8]) -> Result<usize> {
        if self.taken == self.lines.len() {
            self.refill(task)?;
        }
        let waiting = if self.source == self.current { &self.lines[self.taken..] } else { &[] };
        let length = waiting.len().min(buffer.len());
        buffer[..length].copy_from_slice(&waiting[..length]);
        self.taken += length;
        if length > 0 {
            task.node.pulse.beat();
        }
        Ok(length)
    }

    /// False at the end.
    fn refill(&mut self, task: &mut GuestTask) -> Result<bool> {
        self.lines.clear();
        self.taken = 0;
        match task.flow {
            Flow::Map(..) => self.print_rows(task)?,
            _ => self.print_groups(task)?,
        }
        Ok(!self.lines.is_empty())
    }

    fn print_rows(&mut self, task: &mut GuestTask) -> Result<()> {
        let (Some(batch), Flow::Map(feed, _)) = (task.next_batch()?, &task.flow) else {
            return Ok(());
        };
        self.source = feed.origin(0)?.map(|origin| origin.file);
        let kinds = feed.input.kinds();
        for row in batch.view().rows() {
            for (index, (&kind, field)) in kinds.iter().zip(row.fields()).enumerate() {
                if index > 0 {
                    self.lines.extend_from_slice(&self.separator);
                }
                print_field(kind, field, &mut self.lines)?;
            }
            self.lines.push(b'\n');
        }
        Ok(())
    }

    /// Each line repeats its key, so a batch of groups may make far more than a batch of lines.
    fn print_groups(&mut self, task: &mut GuestTask) -> Result<()> {
        while self.lines.len() < mr_records::BATCH_TARGET {
            if self.values_left > 0 {
                self.lines.extend_from_slice(&self.key);
                self.lines
                    .extend_from_slice(self.groups.values.view().row(self.values_done).field(0));
                self.lines.push(b'\n');
                self.values_done += 1;
                self.values_left -= 1;
            } else if self.keys_done < self.groups.keys.view().len() {
                self.key.clear();
                self.key.extend(self.groups.keys.view().row(self.keys_done).fields().flatten());
                self.key.extend_from_slice(&self.separator);
                self.values_left = self.groups.sizes[self.keys_done];
                self.keys_done += 1;
            } else if !self.fetch_groups(task)? {
                break;
            }
        }
        Ok(())
    }

    fn fetch_groups(&mut self, task: &mut GuestTask) -> Result<bool> {
        if let Some(piece) = self.piece.take()
            && let Some(more) = task.more_values(piece)?
        {
            (self.values_left, self.piece) = (more.sizes[0], Some(piece + 1));
            (self.groups.values, self.values_done) = (more.values, 0);
            return Ok(true);
        }
        let Some(groups) = task.next_groups()? else { return Ok(false) };
        self.piece = groups.unfinished.then_some(0);
        (self.groups, self.keys_done, self.values_done) = (groups, 0, 0);
        Ok(true)
    }
}
