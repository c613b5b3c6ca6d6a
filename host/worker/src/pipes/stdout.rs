//! A command's lines as rows.

use memchr::{memchr_iter, memmem::Finder, memrchr};
use mr_plan::{Commands, Failure, Result, limits, show_size};
use mr_records::{BATCH_TARGET, Padded};
use mr_sandbox::TaskIo;

use crate::guest_task::GuestTask;

pub struct Stdout {
    separator: Finder<'static>,
    /// 0 for lines that are results, and so stay whole.
    key_fields: usize,
    text: Vec<u8>,
    /// How much of it is whole lines.
    whole: usize,
    spans: Vec<u32>,
}

impl Stdout {
    pub fn new(plan: &Commands, is_shuffled: bool) -> Self {
        Self {
            separator: Finder::new(&plan.separator).into_owned(),
            key_fields: if is_shuffled { plan.key_fields } else { 0 },
            text: Vec::new(),
            whole: 0,
            spans: Vec::new(),
        }
    }

    pub fn write(&mut self, task: &mut GuestTask, bytes: &[u8]) -> Result<()> {
        for chunk in bytes.chunks(BATCH_TARGET) {
            if let Some(end) = memrchr(b'\n', chunk) {
                self.whole = self.text.len() + end + 1;
                task.node.pulse.beat();
            }
            self.text.extend_from_slice(chunk);
            if self.whole >= BATCH_TARGET {
                self.emit(task)?;
            } else if self.text.len() - self.whole > limits::RECORD_BYTES {
                let limit = show_size(limits::RECORD_BYTES as u64);
                return Err(Failure::job(format!("the command wrote a line of more than {limit}"))
                    .hint("end each row with a line feed"));
            }
        }
        Ok(())
    }

    /// The last line needs no line end.
    pub fn flush(&mut self, task: &mut GuestTask) -> Result<()> {
        if self.whole < self.text.len() {
            self.write(task, b"\n")?;
        }
        self.emit(task)
    }

    fn emit(&mut self, task: &mut GuestTask) -> Result<()> {
        let (mut start, width) = (0, self.key_fields + 1);
        let mut spans = std::mem::take(&mut self.spans);
        for end in memchr_iter(b'\n', &self.text[..self.whole]) {
            let has_return = end > start && self.text[end - 1] == b'\r';
            self.cut(start, end - usize::from(has_return), &mut spans);
            start = end + 1;
            if spans.len() >= BATCH_TARGET {
                task.emit(None, &self.text, &spans, width)?;
                spans.clear();
            }
        }
        task.emit(None, &self.text, &spans, width)?;
        spans.clear();
        self.spans = spans;
        self.text.drain(..std::mem::take(&mut self.whole));
        Ok(())
    }

    /// A key's later fields keep the separator before them, so that a line that lacks some of
    /// them stays distinct from one where they are empty.
    #[inline]
    fn cut(&self, mut start: usize, end: usize, spans: &mut Vec<u32>) {
        let mut rest = start;
        for _ in 0..self.key_fields {
            let found = match *self.separator.needle() {
                [byte] => Padded::leading(&self.text[rest..], end - rest).find([byte]),
                _ => self.separator.find(&self.text[rest..end]),
            };
            let field_end = found.map_or(end, |at| rest + at);
            spans.extend_from_slice(&[start as u32, field_end as u32]);
            (start, rest) = (field_end, end.min(field_end + self.separator.needle().len()));
        }
        spans.extend_from_slice(&[rest as u32, end as u32]);
    }
}
