//! Where a task's rows go.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use mr_channel::Purpose;
use mr_plan::{
    Activity, BuiltIn, Context, Destination, FileId, FileRef, Heading, Outcome, OutputFormat, Part,
    Position, Result, StepPlan, WriteOptions,
};
use mr_records::{
    BatchView,
    activity::doing,
    write::{self, Writer},
};
use mr_shuffle::{MapSide, Sampler};

use crate::node::Node;

pub enum Output {
    Shuffle(FileId, Box<MapSide>),
    File(OutputFile),
    Sample(Sampler),
    /// For a rerun that only looks for the row that a guest failed on.
    Discard,
}

/// A dataset's file, or a part of the result.
pub struct OutputFile {
    id: FileId,
    file: Arc<File>,
    checksum: Option<Checksum>,
    writer: Box<dyn Writer>,
    destination: Destination,
    extension: String,
    rows: u64,
}

/// Has the disk start on a result while the task runs, so that the commit has little to wait for.
struct EagerFile {
    file: Arc<File>,
    checksum: Option<Checksum>,
    fate: Fate,
    written: u64,
    flushed: u64,
}

#[derive(Clone, Copy)]
enum Fate {
    NeverSynced,
    Synced,
    /// It is read once more, for its hash, before it is synced.
    Stored,
}

type Checksum = Arc<Mutex<crc32fast::Hasher>>;

impl Output {
    /// The file for a task's share of its step's output.
    pub fn of_step(node: &Node, step: &StepPlan, position: Position) -> Result<Self> {
        let continues = step.job.streamed && position.index > 0;
        OutputFile::create(node, step, step.destination.clone(), &step.headings, continues)
            .map(Self::File)
    }

    pub fn push(&mut self, rows: BatchView) -> Result<()> {
        match self {
            Self::Shuffle(_, map_side) => doing(Activity::Shuffle, || map_side.push(rows))?,
            Self::File(file) => file.write(rows)?,
            Self::Sample(sampler) => sampler.push(rows),
            Self::Discard => {}
        }
        Ok(())
    }

    pub fn finish(self, outcome: &mut Outcome) -> Result<()> {
        match self {
            Self::Shuffle(id, map_side) => {
                let (length, digest, tally) = doing(Activity::Shuffle, || map_side.finish())?;
                outcome.shuffled = Some((FileRef::unnamed(id, length), digest));
                outcome.tally.merge(&tally)
            }
            Self::File(file) => file.finish(outcome),
            Self::Sample(_) | Self::Discard => Ok(()),
        }
    }
}

impl OutputFile {
    pub fn create(
        node: &Node,
        step: &StepPlan,
        destination: Destination,
        headings: &[Heading],
        continues: bool,
    ) -> Result<Self> {
        let pairs = WriteOptions { format: OutputFormat::Pairs, ..WriteOptions::default() };
        let (purpose, options) = match destination {
            Destination::Dataset => (Purpose::Scratch, &pairs),
            Destination::Result(_) => (Purpose::Part, &step.write),
        };
        let (id, file) = node.create(purpose)?;
        let file = Arc::new(file);
        let checksum = step.job.is_copied_to_store.then(Checksum::default);
        let fate = match purpose {
            _ if step.job.is_copied_to_store => Fate::Stored,
            Purpose::Part if !step.job.streamed => Fate::Synced,
            _ => Fate::NeverSynced,
        };
        let sink = EagerFile {
            file: file.clone(),
            checksum: checksum.clone(),
            fate,
            written: 0,
            flushed: 0,
        };
        let writer = write::create(Box::new(sink), options, headings, continues)?;
        Ok(Self {
            id,
            file,
            checksum,
            writer,
            destination,
            extension: options.extension(),
            rows: 0,
        })
    }

    pub fn write(&mut self, rows: BatchView) -> Result<()> {
        self.rows += rows.len() as u64;
        doing(Activity::Printing, || self.writer.write(rows))
    }

    pub fn finish(self, outcome: &mut Outcome) -> Result<()> {
        doing(Activity::Printing, || self.writer.finish())?;
        let file = FileRef::unnamed(self.id, (&*self.file).seek(SeekFrom::End(0))?);
        if let Some(checksum) = self.checksum {
            let checksum = checksum.lock().expect("hashing does not panic").clone();
            outcome.checksums.push((self.id, checksum.finalize()));
        }
        outcome.tally[BuiltIn::OutputRecords] += self.rows;
        outcome.tally[BuiltIn::OutputBytes] += file.len;
        match self.destination {
            Destination::Dataset => outcome.dataset = Some(file),
            Destination::Result(folder) => {
                outcome.parts.push(Part {
                    folder,
                    extension: self.extension,
                    file,
                    rows: self.rows,
                });
            }
        }
        Ok(())
    }
}

impl Write for EagerFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRIDE: u64 = 4 << 20;
        doing(Activity::Io, || self.file.write_all(bytes)).context(|| "cannot write the output")?;
        if let Some(checksum) = &self.checksum {
            checksum.lock().expect("hashing does not panic").update(bytes);
        }
        self.written += bytes.len() as u64;
        if self.written - self.flushed >= STRIDE {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        // From the start, a large result leaves the cache, and so does not push the shuffle out.
        let start = match self.fate {
            Fate::NeverSynced => self.written,
            Fate::Synced => 0,
            Fate::Stored => self.flushed,
        };
        mr_files::start_writeback(&self.file, start..self.written);
        self.flushed = self.written;
        Ok(())
    }
}
