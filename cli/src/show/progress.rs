//! The progress bar, and what has to be printed around it.

use std::{
    io::{self, IsTerminal},
    sync::{Arc, Mutex, Weak},
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use mr_engine::{Meter, Observer};
use mr_plan::Failure;

use super::{line, lines, to_stderr};

pub struct Progress {
    bar: ProgressBar,
    meters: Arc<Mutex<Vec<Weak<Meter>>>>,
}

/// For runs that nobody watches.
pub struct Silence;

impl Progress {
    pub fn start(quiet: bool) -> Self {
        let meters = Arc::default();
        if quiet || !io::stderr().is_terminal() {
            return Self { bar: ProgressBar::hidden(), meters };
        }
        let bar = ProgressBar::no_length();
        let (drawn, watched) = (bar.clone(), Arc::downgrade(&meters));
        thread::spawn(move || draw(&drawn, &watched));
        Self { bar, meters }
    }

    pub fn end(&self) {
        self.meters.lock().expect("drawing does not panic").clear();
        self.bar.finish_and_clear();
    }
}

/// Shows the latest stage that is still running. A job that ends at once shows nothing.
fn draw(bar: &ProgressBar, meters: &Weak<Mutex<Vec<Weak<Meter>>>>) {
    let mut shown = Weak::new();
    loop {
        thread::sleep(Duration::from_millis(100));
        let Some(meters) = meters.upgrade() else { return };
        let meters = meters.lock().expect("drawing does not panic");
        let Some(meter) = meters.iter().rev().find_map(Weak::upgrade) else { continue };
        if !shown.ptr_eq(&Arc::downgrade(&meter)) {
            shown = Arc::downgrade(&meter);
            let amounts = if meter.in_bytes {
                "{bytes} of {total_bytes}, {bytes_per_sec}"
            } else {
                "{pos} of {len} tasks"
            };
            let style = ProgressStyle::with_template(&format!(
                "{{msg}} {{wide_bar}} {amounts}, {{eta}} left"
            ));
            bar.set_style(style.expect("the template is valid"));
            bar.set_message(line(&meter.label));
            bar.set_length(meter.total);
            bar.reset();
        }
        bar.set_position(meter.done());
    }
}

impl Observer for Progress {
    fn stage(&self, meter: &Arc<Meter>) {
        let mut meters = self.meters.lock().expect("drawing does not panic");
        meters.retain(|meter| meter.strong_count() > 0);
        meters.push(Arc::downgrade(meter));
    }

    fn log(&self, text: &str) {
        self.bar.suspend(|| to_stderr(&lines(text)));
    }

    fn retry(&self, failure: &Failure) {
        let task = failure.task.as_deref().unwrap_or("a task");
        self.bar
            .suspend(|| to_stderr(&(line(format!("note: trying {task} again: {failure}")) + "\n")));
    }
}

impl Observer for Silence {
    fn stage(&self, _: &Arc<Meter>) {}

    fn log(&self, _: &str) {}

    fn retry(&self, _: &Failure) {}
}
