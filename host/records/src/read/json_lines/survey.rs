//! Looks at a file's first lines for mistakes that would otherwise spoil every row.

use mr_plan::{Failure, Kind, ReadPlan, Result};

use super::{is_whole_line, object::Object};
use crate::{
    Blob, json,
    read::{
        columns::{find_columns, unknown_column},
        lines::LineBuffer,
        text,
    },
};

/// A column has to be in some line that starts within this many bytes.
const SURVEY_BYTES: u64 = 1 << 20;
const STEP_BYTES: usize = 4096;

/// The name of the member that each column reads. A column with no name goes by its position in
/// the first object, as later ones may have another order.
pub fn member_names(blob: &Blob, plan: &ReadPlan) -> Result<Vec<String>> {
    refuse_array(blob, plan)?;
    if is_whole_line(plan) {
        return Ok(Vec::new());
    }
    let given: Option<_> = plan.columns.iter().map(|column| column.name.clone()).collect();
    let mut survey =
        Survey { plan, names: given.unwrap_or_default(), unseen: None, seen: Vec::new() };
    let mut lines = LineBuffer::open(blob, 0..blob.file.len, &plan.options)?;
    while survey.unseen.as_ref().is_none_or(|unseen| !unseen.is_empty())
        && lines.advance(STEP_BYTES)?
        && (lines.base < SURVEY_BYTES || survey.names.is_empty())
    {
        lines.iter().try_for_each(|(_, line)| survey.look_at(line))?;
    }
    survey.finish()
}

struct Survey<'a> {
    plan: &'a ReadPlan,
    /// Empty until the first object, if any column goes by position.
    names: Vec<String>,
    /// The columns that must be seen and have not been. `None` until the first object.
    unseen: Option<Vec<usize>>,
    /// Names to suggest instead.
    seen: Vec<String>,
}

impl Survey<'_> {
    fn look_at(&mut self, line: &[u8]) -> Result<()> {
        const SUGGESTIONS: usize = 200;
        let mut object = Object::default();
        if !str::from_utf8(line).is_ok_and(|line| object.parse(line).is_ok()) {
            return Ok(());
        }
        let columns = &self.plan.columns;
        if self.names.is_empty() {
            let members: Vec<_> = object.names().collect();
            let found = find_columns(columns, &members)?;
            self.names = found.into_iter().map(|index| members[index].into()).collect();
        }
        let may_be_rare = self.plan.options.missing.iter().any(|mark| mark == "null");
        let must_be_seen = |&column: &usize| {
            !may_be_rare && !matches!(columns[column].kind, Kind::Json | Kind::Msgpack)
        };
        (self.unseen.get_or_insert_with(|| (0..columns.len()).filter(must_be_seen).collect()))
            .retain(|&column| matches!(object.get(&self.names[column]), Ok(None)));
        for name in object.names() {
            if self.seen.len() < SUGGESTIONS && !self.seen.iter().any(|seen| seen == name) {
                self.seen.push(name.into());
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<String>> {
        let Some(&column) = self.unseen.iter().flatten().next() else { return Ok(self.names) };
        let failure = unknown_column(&self.names[column], self.seen.iter().map(String::as_str));
        let suggestion = failure.hint.clone().unwrap_or_default();
        Err(failure.hint(format!("{suggestion} (if it is only rare, give --missing null)")))
    }
}

/// A line that is an array is a row, but only for a job that reads whole lines.
fn refuse_array(blob: &Blob, plan: &ReadPlan) -> Result<()> {
    let (start, _) = text::start(blob, STEP_BYTES as u64, &plan.options)?;
    let start = start.trim_ascii_start();
    let first_line_is_unfinished = memchr::memchr2(b'\n', b'\r', start)
        .is_some_and(|end| json::validated(&start[..end]).is_err_and(|error| error.is_eof()));
    if start.starts_with(b"[") && (first_line_is_unfinished || !is_whole_line(plan)) {
        return Err(Failure::job("this is a JSON array, not an object on each line")
            .hint("convert it with: jq -c '.[]'"));
    }
    Ok(())
}
