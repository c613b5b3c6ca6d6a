//! What is stored when a run ends: its report, and the names and notes of its result.

use mr_catalog::Moves;
use mr_client::{JobReport, JobRequest};
use mr_engine::{Finished, result};
use mr_model::{Fate, JobFolder, REJECTS, RunId, SUCCESS, Stored, limits};
use mr_plan::{Failure, Result};

use super::{
    Leader,
    journal::{Journal, Record},
    run::Run,
};

/// Its name in a job's archive.
pub const REPORT: &str = "report";
const MOVES_PER_ENTRY: usize = 4096;

impl Run {
    /// Returns the last moves, which put all in place.
    pub(super) async fn wrap_up(
        &self,
        leader: &Leader,
        journal: &Journal,
        outcome: Result<Finished>,
    ) -> Result<Moves> {
        let RunId { tenant, job, .. } = self.id;
        let copies = self.site.get().map_or(JobRequest::COPIES, |(site, _)| site.layout.copies);
        let (mut moves, mut records) = (Vec::new(), Vec::new());
        let in_result = |name: &str| JobFolder::Result.path().join(name);
        if let Ok(Finished { parts, rejects, .. }) = &outcome {
            for (name, part) in result::name_parts(parts) {
                moves.push((JobFolder::Data.file(part.file.id), in_result(&name)?));
            }
            records.push(Record { path: in_result(SUCCESS)?, bytes: Vec::new(), copies });
            if !rejects.is_empty() {
                let bytes = result::list_rejects(rejects).into();
                records.push(Record { path: in_result(REJECTS)?, bytes, copies });
            }
        }
        let (path, bytes) = (JobFolder::Archive.named(REPORT), self.report(outcome).seal());
        records.push(Record { path, bytes, copies: limits::RECORD_COPIES });
        moves.extend(journal.draft(&records).await?);

        // An earlier leader may have made some of the moves.
        let files = leader.job(tenant, job, |job| job.files.clone())?;
        let mut keys = Vec::new();
        for (from, to) in &moves {
            let file = files.get(from).or(files.get(to)).and_then(|entry| entry.file());
            let gone = || Failure::system(format!("{} is gone", to.as_str()));
            keys.extend(file.ok_or_else(gone)?.keys());
        }
        leader.wait_for_copies(keys).await?;

        let mut moves: Moves = moves.into_iter().map(|(from, to)| (from, Some(to))).collect();
        while moves.len() > MOVES_PER_ENTRY {
            let some = moves.drain(..MOVES_PER_ENTRY).collect();
            leader.rearrange(tenant, job, some).await?;
        }
        Ok(moves)
    }

    fn report(&self, outcome: Result<Finished>) -> JobReport {
        let mut history = self.chronicle.history().abridged(usize::MAX);
        // Those of a job that was stopped may not have ended yet.
        for attempt in history.attempts.iter_mut().filter(|attempt| attempt.fate == Fate::Running) {
            attempt.fate = Fate::Stopped;
        }
        history.stages.iter_mut().for_each(|stage| stage.is_running = false);
        history.waiting = None;
        let failed_task = self.site.get().and_then(|(site, _)| site.failed_task());
        JobReport { outcome, history, log: self.log.kept().clone(), failed_task }
    }
}
