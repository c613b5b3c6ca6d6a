//! The latest jobs that ran on this machine, kept for the dashboard.
//!
//! A run's file is a line of JSON, which is all that a list needs, and then its sealed report.
//! It is not synced: a job must not wait for it, and one that is damaged is only left out.

use std::{
    fs::{self, DirBuilder, File},
    io::{BufRead, BufReader, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use mr_client::JobReport;
use mr_engine::{Chronicle, Finished, JobSpec, Observer};
use mr_model::{JobId, JobSummary, Stored, Timestamp, random_id};
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::home::Home;

const KEPT: usize = 50;
const LOG_BYTES: usize = 1 << 20;

pub struct Runs(PathBuf);

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub id: JobId,
    pub name: String,
    pub output: Option<String>,
    pub submitted: Timestamp,
    pub ended: Timestamp,
    pub has_succeeded: bool,
}

/// Gathers a run's report as it happens.
pub struct Recorder {
    run: Run,
    watched: OnceLock<(Arc<Chronicle>, Arc<Log>)>,
    summary: OnceLock<JobSummary>,
}

struct Log {
    text: Mutex<mr_model::JobLog>,
    onward: Arc<dyn Observer>,
}

impl Runs {
    pub fn of(home: &Home) -> Self {
        Self(home.data.join("runs"))
    }

    /// The oldest first.
    pub fn list(&self) -> Vec<Run> {
        self.files().iter().filter_map(|path| Some(open(path)?.0)).collect()
    }

    pub fn read(&self, id: &str) -> Result<(Run, JobReport)> {
        let mut all = self.files().into_iter().filter_map(|path| open(&path));
        let (run, mut rest) = all.find(|(run, _)| run.id.to_string() == id).ok_or_else(|| {
            Failure::job(format!("there is no run {id}")).hint(format!("the last {KEPT} are kept"))
        })?;
        let mut sealed = Vec::new();
        rest.read_to_end(&mut sealed)?;
        Ok((run, JobReport::unseal(&sealed)?))
    }

    fn add(&self, run: &Run, report: &JobReport) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        // Before, so that a clock that has been set back does not cost the latest run.
        for old in self.files().iter().rev().skip(KEPT - 1) {
            let _ = fs::remove_file(old);
        }
        let line = serde_json::to_vec(run).map_err(Failure::system)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&[line, vec![b'\n'], report.seal()].concat())?;
        let name = format!("{:015}-{}", run.ended.0, run.id);
        file.persist(self.0.join(name)).map_err(|failed| failed.error)?;
        Ok(())
    }

    /// The oldest first, after any that were left half-written.
    fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        paths
    }
}

impl Recorder {
    pub fn new(spec: &JobSpec, output: Option<&Path>) -> Self {
        let run = Run {
            id: random_id(),
            name: crate::remote::submit::job_name(spec),
            output: output.map(|path| path.display().to_string()),
            submitted: Timestamp::now(),
            ended: Timestamp::default(),
            has_succeeded: false,
        };
        Self { run, watched: OnceLock::new(), summary: OnceLock::new() }
    }

    /// For a job that runs on this machine. Others are not kept here.
    pub fn chronicle(&self, onward: Arc<dyn Observer>) -> Arc<Chronicle> {
        let log = Arc::new(Log { text: Mutex::default(), onward });
        self.watched.get_or_init(|| (Chronicle::new(log.clone()), log)).0.clone()
    }

    pub fn finished(&self, finished: &Finished) {
        self.summary.get_or_init(|| finished.summary.clone());
    }

    /// `delivered` has the last word, since a job can still fail as it commits.
    pub fn keep(self, home: &Home, delivered: &Result<()>) {
        let Some((chronicle, log)) = self.watched.into_inner() else { return };
        let summary = self.summary.into_inner().unwrap_or_default();
        let report = JobReport {
            outcome: delivered.clone().map(|()| Finished { summary, ..Finished::default() }),
            history: chronicle.history().abridged(usize::MAX),
            log: log.text.lock().expect("nothing panics while it logs").clone(),
            failed_task: None,
        };
        let run = Run { ended: Timestamp::now(), has_succeeded: delivered.is_ok(), ..self.run };
        // The job's result stands, even if the home is full or read-only.
        let _ = Runs::of(home).add(&run, &report);
    }
}

impl Observer for Log {
    fn log(&self, more: &str) {
        let mut text = self.text.lock().expect("nothing panics while it logs");
        text.append(more, LOG_BYTES);
        drop(text);
        self.onward.log(more);
    }
}

/// The reader is left at the report.
fn open(path: &Path) -> Option<(Run, impl Read + use<>)> {
    let (mut reader, mut line) = (BufReader::new(File::open(path).ok()?), String::new());
    reader.read_line(&mut line).ok()?;
    Some((serde_json::from_str(&line).ok()?, reader))
}
