//! The progress bar, and what has to be printed around it.

use std::{
    fmt::Write,
    io::{self, IsTerminal},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use mr_engine::{Chronicle, Observer};
use mr_model::History;
use mr_scheduler::Wait;

use super::{line, lines, to_stderr};

const BYTES: &str = "{bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";

/// Shows nothing until it is told of some progress, so a job that ends at once shows nothing.
pub struct Progress(ProgressBar, Mutex<String>);

struct Silence;

/// For runs that nobody watches.
pub fn unwatched() -> Arc<Chronicle> {
    Chronicle::new(Arc::new(Silence))
}

impl Progress {
    pub fn start(quiet: bool) -> Self {
        let is_hidden = quiet || !io::stderr().is_terminal();
        Self(
            if is_hidden { ProgressBar::hidden() } else { ProgressBar::no_length() },
            Mutex::default(),
        )
    }

    /// For a run that shows its log, and no bar.
    pub fn logs_only() -> Arc<Chronicle> {
        Chronicle::new(Arc::new(Self::start(true)))
    }

    /// Shows a job on this machine, until that ends.
    pub fn follow(self: &Arc<Self>, chronicle: &Arc<Chronicle>) {
        let (progress, chronicle) = (self.clone(), Arc::downgrade(chronicle));
        let draw = move || {
            thread::sleep(Duration::from_millis(100));
            chronicle.upgrade().map(|chronicle| progress.show_job(&chronicle.history()))
        };
        if !self.0.is_hidden() {
            thread::spawn(move || while draw().is_some() {});
        }
    }

    /// Shows the latest stage that is still running.
    pub fn show_job(&self, history: &History) {
        match history.current_stage() {
            Some(stage) if stage.bytes > 0 => {
                self.show(&stage.label, BYTES, stage.bytes_done, stage.bytes)
            }
            Some(stage) => {
                self.show_count(&stage.label, "tasks", stage.tasks_done, stage.tasks);
            }
            None => {
                let passing = [Wait::BetterNode, Wait::FreeSlot].map(|wait| wait.to_string());
                let lasting = history.waiting.iter().filter(|why| !passing.contains(why));
                lasting.for_each(|why| self.show(&format!("waiting: {why}"), "", 0, 1));
            }
        }
    }

    /// `total` is 0 if it is not known.
    pub fn show_bytes(&self, label: &str, done: u64, total: u64) {
        self.show(label, if total == 0 { "{bytes}, {bytes_per_sec}" } else { BYTES }, done, total);
    }

    pub fn show_count(&self, label: &str, things: &str, done: u64, total: u64) {
        self.show(label, &format!("{{pos}} of {{len}} {things}, {{eta}} left"), done, total);
    }

    pub fn end(&self) {
        self.0.finish_and_clear();
    }

    fn show(&self, label: &str, amounts: &str, done: u64, total: u64) {
        let (bar, label) = (&self.0, line(label));
        let mut shown = self.1.lock().expect("nothing panics while it draws");
        if bar.is_finished() {
            return;
        }
        // Only `update` draws, so no frame mixes one stage's label with another's figures.
        if *shown != label {
            shown.clone_from(&label);
            let write = move |_: &ProgressState, out: &mut dyn Write| _ = out.write_str(&label);
            let style = ProgressStyle::with_template(&format!("{{label}} {{wide_bar}} {amounts}"));
            bar.set_style(style.expect("the template is valid").with_key("label", write));
            bar.reset_eta();
        }
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}

impl Observer for Progress {
    fn log(&self, text: &str) {
        self.0.suspend(|| to_stderr(&lines(text)));
    }
}

impl Observer for Silence {
    fn log(&self, _: &str) {}
}
