//! Turns offsets into line numbers, for the few rows that a person will look for.

use std::collections::BTreeMap;

use mr_plan::{FileId, Origin, Place, ReadOptions, Report, Result, Task};

use crate::{
    outline::Rows,
    round::Ledger,
    tasks::{Tasks, wrong_report},
    work::Work,
};

/// How each input file was read.
pub fn read_options(ledger: &Ledger) -> BTreeMap<FileId, &ReadOptions> {
    let mut options = BTreeMap::new();
    for source in ledger.steps.iter().flat_map(|step| &step.outline.sources) {
        if let Rows::Input { files, read, .. } = &source.rows {
            options.extend(files.iter().map(|file| (file.id, &read.options)));
        }
    }
    options
}

/// Takes one pass over each file.
pub async fn find(
    tasks: &Tasks,
    options: &BTreeMap<FileId, &ReadOptions>,
    origins: Vec<&mut Origin>,
) -> Result<()> {
    let mut by_file = BTreeMap::<FileId, Vec<&mut Origin>>::new();
    for origin in origins.into_iter().filter(|origin| matches!(origin.place, Place::Text(_))) {
        by_file.entry(origin.file.id).or_default().push(origin);
    }
    let locate = |origins: &mut Vec<&mut Origin>| {
        origins.sort_by_key(|origin| origin.place.position());
        let file = origins[0].file.clone();
        let options = options.get(&file.id).copied().cloned().unwrap_or_default();
        Task::Locate {
            file,
            options,
            offsets: origins.iter().map(|origin| origin.place.position()).collect(),
        }
    };
    let reports = tasks.run(Work::of(by_file.values_mut().map(locate).collect())).await?;
    for (origins, report) in by_file.into_values().zip(reports) {
        let Report::Located(lines) = report else { return Err(wrong_report()) };
        for (origin, line) in origins.into_iter().zip(lines) {
            origin.place = Place::Line { line, offset: origin.place.position() };
        }
    }
    Ok(())
}
