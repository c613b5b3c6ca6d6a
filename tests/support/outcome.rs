//! How a run ended, and checks that show the whole run when they fail.

use std::{fmt, process::ExitStatus};

use bstr::ByteSlice;
use serde_json::Value;

pub struct Outcome {
    /// The command line.
    pub label: String,
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exited(self, status: i32) -> Self {
        assert!(self.status.code() == Some(status), "expected exit status {status}\n{self}");
        self
    }

    /// Checks that standard error holds each of these.
    #[track_caller]
    pub fn says<const N: usize>(self, texts: [&str; N]) -> Self {
        for text in texts {
            assert!(self.stderr.contains(text), "expected {text:?} on standard error\n{self}");
        }
        self
    }

    /// Checks that standard output holds each of these.
    #[track_caller]
    pub fn shows<const N: usize>(self, texts: [&str; N]) -> Self {
        for text in texts {
            assert!(self.stdout.contains_str(text), "expected {text:?} on standard output\n{self}");
        }
        self
    }

    /// Checks all of standard output.
    #[track_caller]
    pub fn prints(self, expected: impl AsRef<[u8]>) -> Self {
        let expected = expected.as_ref();
        assert!(self.stdout == expected, "expected {:?}\n{self}", ends(expected));
        self
    }

    /// Checks the lines of standard output, in any order.
    #[track_caller]
    pub fn has_rows(self, rows: impl IntoIterator<Item: ToString>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().map(|row| row.to_string()).collect();
        rows.sort();
        assert_same_lines(&sorted_lines(self.text()), &rows, &self.label);
        self
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    /// What `--json` reported: on standard error, after any logs, if the result took standard output.
    #[track_caller]
    pub fn json(&self) -> Value {
        let start = self.stderr.rfind("\n{\n").unwrap_or(0);
        serde_json::from_str(&self.stderr[start..])
            .or_else(|_| serde_json::from_slice(&self.stdout))
            .unwrap_or_else(|error| panic!("no JSON report: {error}\n{self}"))
    }

    /// A built-in counter from `--json`, added up over the steps.
    #[track_caller]
    pub fn counter(&self, name: &str) -> u64 {
        let report = self.json();
        let steps = report["steps"].as_array().unwrap();
        steps.iter().map(|step| step["built_in"][name].as_u64().unwrap()).sum()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (stdout, stderr) = (ends(&self.stdout), ends(self.stderr.as_bytes()));
        write!(f, "$ {}\n{}\nstdout:\n{stdout}\nstderr:\n{stderr}", self.label, self.status)
    }
}

pub fn sorted_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.split_terminator('\n').map(String::from).collect();
    lines.sort();
    lines
}

/// Shows only the first difference, since there may be very many lines.
#[track_caller]
fn assert_same_lines(actual: &[String], expected: &[String], context: &str) {
    let differs = |&at: &usize| actual.get(at) != expected.get(at);
    if let Some(at) = (0..actual.len().max(expected.len())).find(differs) {
        let show = |lines: &[String]| lines.get(at).map(|line| ends(line.as_bytes()));
        panic!("{context}\nline {}: {:?}, not {:?}", at + 1, show(actual), show(expected));
    }
}

/// Long text without its middle.
fn ends(text: &[u8]) -> String {
    const KEPT: usize = 700;
    match text.len() {
        length if length <= 2 * KEPT => text.to_str_lossy().into(),
        length => format!("{}[...]{}", text[..KEPT].as_bstr(), text[length - KEPT..].as_bstr()),
    }
}
