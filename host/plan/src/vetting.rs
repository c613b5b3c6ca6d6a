//! What a node checks before it believes a worker, which a guest or a file may have taken over.

use crate::{
    Declaration, Failure, Outcome, Probed, Question, Reject, Report, Result, Split, StepId, Tally,
    Task, check_output_name,
};

impl Report {
    /// Fails if acting on it could leave the task's own files, or the result's folder.
    pub fn vet(&self, task: &Task) -> Result<()> {
        let is_sound = match (self, task) {
            (Self::Declared(declaration), Task::Drive { .. }) => is_well_founded(declaration),
            (Self::Probed(Probed::Splits(splits)), Task::Probe { file, .. }) => {
                let is_inside = |split: &Split| {
                    split.file == *file && split.start <= split.end && split.end <= file.len
                };
                splits.iter().all(is_inside)
            }
            (Self::Ran(outcome), Task::Map(_) | Task::Reduce(_)) => stays_in_result(outcome),
            (Self::Compiled(_), Task::Compile { .. })
            | (Self::Inspected(_), Task::Inspect { .. })
            | (Self::Probed(_), Task::Probe { .. })
            | (Self::Sampled(_), Task::Sample { .. })
            | (Self::Collected(_), Task::Collect(_))
            | (Self::Located(_), Task::Locate { .. }) => true,
            _ => false,
        };
        if is_sound {
            Ok(())
        } else {
            Err(Failure::system("a worker sent a report that is not its task's"))
        }
    }

    /// About how much of it is there by the job's own choice.
    pub fn chosen_bytes(&self) -> usize {
        self.outcome().map_or(0, |Outcome { tally, parts, rejects, profile, .. }| {
            chosen_bytes(tally, parts, rejects) + profile.bytes()
        })
    }
}

/// About how much memory a job's counters, named parts and bad rows take.
pub fn chosen_bytes(tally: &Tally, parts: &[crate::Part], rejects: &[Reject]) -> usize {
    const PER_NAME: usize = 96;
    let folders = parts.iter().filter_map(|part| part.folder.as_ref());
    let names = tally.counters.keys().chain(tally.totals.keys()).chain(folders);
    names.map(|name| PER_NAME + name.len()).chain(rejects.iter().map(Reject::bytes)).sum()
}

/// Steps refer only to earlier ones, and the rest only to steps that exist.
fn is_well_founded(Declaration { steps, publications, question, .. }: &Declaration) -> bool {
    let published = publications.iter().map(|publication| publication.step);
    (0..).map(StepId).zip(steps).all(|(id, step)| step.needs().all(|needed| needed < id))
        && published.chain(question.iter().map(Question::step)).all(|id| id.0 < steps.len())
}

fn stays_in_result(outcome: &Outcome) -> bool {
    outcome.parts.iter().all(|part| {
        part.folder.as_deref().is_none_or(|folder| check_output_name(folder).is_ok())
            && part.extension.bytes().all(|byte| byte == b'.' || byte.is_ascii_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{FileId, FileRef, Part, ReadPlan, Schema, SourceRows};

    #[test]
    fn parts_stay_in_the_result() {
        let stays = |folder: &str, extension: &str| {
            let (folder, extension) = (Some(folder.into()), extension.into());
            let part = Part { folder, extension, file: FileRef::unnamed(FileId(1), 0), rows: 0 };
            stays_in_result(&Outcome { parts: vec![part], ..Outcome::default() })
        };
        assert!(stays("day/1", ".csv.gz"));
        assert!(!stays("../up", "") && !stays("/root", "") && !stays("day", "/../../x"));
    }

    #[test]
    fn splits_stay_in_the_probed_file() {
        let file = FileRef::unnamed(FileId(1), 10);
        let read = Arc::new(ReadPlan::pairs(&[]));
        let task = Task::Probe { file: file.clone(), read, split_size: 5 };
        let vet = |split| Report::Probed(Probed::Splits(vec![split])).vet(&task).is_ok();
        assert!(vet(file.whole()));
        assert!(!vet(FileRef::unnamed(FileId(2), 10).whole()));
        assert!(!vet(Split { end: 11, ..file.whole() }));
        assert!(!vet(Split { start: 11, ..file.whole() }));
        assert!(Report::Located(Vec::new()).vet(&task).is_err());
    }

    #[test]
    fn steps_refer_only_to_earlier_ones() {
        let job = Declaration::single_step(Schema::text(1, 1), None);
        assert!(is_well_founded(&job));
        let mut circular = job.clone();
        circular.steps[0].sources[0].rows = SourceRows::Step(StepId(0));
        assert!(!is_well_founded(&circular));
        assert!(!is_well_founded(&Declaration {
            question: Some(Question::Rows(StepId(1))),
            ..job
        }));
    }
}
