//! Cuts a step's input into maps.

use std::sync::Arc;

use mr_plan::{Failure, FileRef, MapInput, Probed, ReadPlan, Report, Result, Split, Task, limits};
use tokio::sync::OwnedSemaphorePermit;

use crate::{outline::Rows, sizing::SplitSizes, step::StepRun, tasks::wrong_report, work::Work};

/// What one source's maps will read.
#[derive(Default)]
pub struct Cut {
    pub maps: Vec<MapInput>,
    /// Files that one task has to read whole, and why.
    pub unsplittable: Vec<(FileRef, String)>,
}

impl StepRun<'_> {
    /// The maps of each source, and the room that the step's tasks take.
    pub async fn cut(&self) -> Result<(Vec<Cut>, OwnedSemaphorePermit)> {
        let sources: Vec<_> = self
            .outline
            .sources
            .iter()
            .map(|source| (&source.rows, self.files_of(&source.rows)))
            .collect();
        let files = || sources.iter().flat_map(|(_, files)| files).flat_map(|(files, _)| *files);
        let bytes = files().map(|file| file.len).sum();
        let largest = files().max_by_key(|file| file.len);
        let block = largest.and_then(|file| self.tasks.site.block_size(file));
        let sizes = SplitSizes::new(self.outline, bytes, files().count(), self.slots);
        let sizes = match (block, self.outline.settings.split_size) {
            (Some(block), None) => sizes.within_blocks(block),
            _ => sizes,
        };
        let without_input = |(rows, _): &(&Rows, _)| {
            if let Rows::Nothing { tasks } = rows { tasks.map(u64::from) } else { None }
        };
        let maps = bytes / sizes.task + sources.iter().filter_map(without_input).sum::<u64>();
        if maps > limits::MAPPERS.into() {
            return Err(Failure::usage(format!(
                "{} would have more than {} maps",
                self.outline.label,
                limits::MAPPERS
            ))
            .hint("raise --split-size"));
        }
        let reducers = self.outline.settings.reducers.map_or(self.slots, u64::from);
        let room = self.tasks.dispatcher.make_room(self.tasks.tenant, maps + reducers).await;
        let mut cuts = Vec::new();
        for (rows, files) in sources {
            cuts.push(match (rows, files) {
                (_, Some((files, read))) => self.cut_files(files, read, sizes).await?,
                (Rows::Inline(rows), _) => {
                    Cut { maps: vec![MapInput::Inline(rows.clone())], ..Cut::default() }
                }
                (Rows::Nothing { tasks }, _) => Cut {
                    maps: vec![MapInput::Nothing; tasks.map_or(self.slots, u64::from) as usize],
                    ..Cut::default()
                },
                // In a dry run, an earlier step has no output yet.
                _ => Cut::default(),
            });
        }
        Ok((cuts, room))
    }

    fn files_of<'a>(&'a self, rows: &'a Rows) -> Option<(&'a [FileRef], Arc<ReadPlan>)> {
        match rows {
            Rows::Input { files, read, .. } => Some((files, read.clone())),
            Rows::Step(step) => {
                let dataset = self.datasets.get(step)?;
                Some((&dataset.files, dataset.read_plan()))
            }
            Rows::Inline(_) | Rows::Nothing { .. } => None,
        }
    }

    async fn cut_files(
        &self,
        files: &[FileRef],
        read: Arc<ReadPlan>,
        sizes: SplitSizes,
    ) -> Result<Cut> {
        let is_large = |file: &&FileRef| file.len > sizes.piece;
        let probe = |file: &FileRef| Task::Probe {
            file: file.clone(),
            read: read.clone(),
            split_size: sizes.piece,
        };
        let mut probed = self
            .tasks
            .run(Work::of(files.iter().filter(is_large).map(probe).collect()))
            .await?
            .into_iter();
        let (mut pieces, mut unsplittable) = (Vec::<Split>::new(), Vec::new());
        for file in files {
            match is_large(&file).then(|| probed.next()).flatten() {
                None => pieces.push(file.whole()),
                Some(Report::Probed(Probed::Splits(splits))) => pieces.extend(splits),
                Some(Report::Probed(Probed::Unsplittable(reason))) => {
                    pieces.push(file.whole());
                    unsplittable.push((file.clone(), reason));
                }
                Some(_) => return Err(wrong_report()),
            }
        }
        let maps = sizes
            .pack(pieces)
            .into_iter()
            .map(|splits| MapInput::Splits(read.clone(), splits.into()));
        Ok(Cut { maps: maps.collect(), unsplittable })
    }
}

impl Cut {
    /// How much the maps may emit, for want of knowing the job.
    pub fn guess_bytes(&self) -> u64 {
        const COMPRESSION_RATIO: u64 = 4;
        const WITHOUT_INPUT: u64 = 4 << 20;
        let read =
            |map: &MapInput| if let MapInput::Nothing = map { WITHOUT_INPUT } else { map.bytes() };
        let unpacked = self.unsplittable.iter().map(|(file, _)| file.len * (COMPRESSION_RATIO - 1));
        self.maps.iter().map(read).chain(unpacked).sum()
    }
}
