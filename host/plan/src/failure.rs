use std::{fmt, io, ops::Deref, ops::DerefMut};

use serde::{Deserialize, Serialize};

use crate::{FileId, Origin, limits, show_size};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a task or a job did not finish. It is data, because it crosses processes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure(Box<FailureDetails>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FailureDetails {
    pub cause: Cause,
    pub message: String,
    /// The step and task that failed.
    pub task: Option<String>,
    pub origin: Option<Origin>,
    /// The row or key being worked on, its fields between tabs.
    pub row: Option<Vec<u8>>,
    pub backtrace: Vec<String>,
    /// What the user can do next.
    pub hint: Option<String>,
}

/// Who is at fault, which decides whether another attempt can help.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The command line does not fit the job.
    Usage,
    /// The job or its data. Reruns repeat, so a retry would fail the same way.
    Job,
    /// The machine: a full disk, a killed worker.
    System,
    /// A map's output is missing or damaged.
    Lost(FileId),
    /// A node that the task ran on, or needed, does not answer.
    Unreachable,
}

impl Failure {
    pub fn new(cause: Cause, message: impl fmt::Display) -> Self {
        Self(Box::new(FailureDetails {
            cause,
            message: message.to_string(),
            task: None,
            origin: None,
            row: None,
            backtrace: Vec::new(),
            hint: None,
        }))
    }

    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(Cause::Usage, message)
    }

    pub fn job(message: impl fmt::Display) -> Self {
        Self::new(Cause::Job, message)
    }

    pub fn system(message: impl fmt::Display) -> Self {
        Self::new(Cause::System, message)
    }

    pub fn driver_does_not_repeat() -> Self {
        Self::job("the driver did something else when it was run again").hint(
            "it is run again for each result and in each task, so it may depend only on its \
             parameters, side files, seed and results",
        )
    }

    pub fn interrupted() -> Self {
        Self::job("interrupted")
    }

    pub fn too_many_outputs() -> Self {
        Self::job(format!("the job writes more than {} named outputs", limits::OUTPUTS))
            .hint("choose coarser names, or make the name a field of the rows")
    }

    pub fn keeps_too_much() -> Self {
        let limit = show_size(limits::KEPT_BYTES as u64);
        Self::job(format!("the counters, named outputs and bad rows of the job's tasks add up to more than {limit}"))
            .hint("emit such things as rows, raise --split-size, or lower --max-bad-rows")
    }

    /// Cuts short whatever a guest or a file may have made long.
    pub fn shortened(mut self) -> Self {
        self.message = shorten(std::mem::take(&mut self.message));
        self.hint = self.hint.take().map(shorten);
        self.row.iter_mut().for_each(|row| row.truncate(limits::MESSAGE_BYTES));
        self
    }

    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    /// Sets the origin, unless a more exact one is known.
    pub fn at(mut self, origin: Origin) -> Self {
        self.origin.get_or_insert(origin);
        self
    }

    pub fn because(mut self, cause: Cause) -> Self {
        self.cause = cause;
        self
    }

    /// Puts what was being done in front of the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

/// Bounds a guest's message.
pub fn shorten(mut message: String) -> String {
    if message.len() > limits::MESSAGE_BYTES {
        message.truncate(message.floor_char_boundary(limits::MESSAGE_BYTES - 3));
        message.push_str("...");
    }
    message
}

/// Adds [`Failure::context`] to any result whose error converts.
pub trait Context<T> {
    fn context<C: fmt::Display>(self, context: impl FnOnce() -> C) -> Result<T>;
}

impl<T, E: Into<Failure>> Context<T> for Result<T, E> {
    fn context<C: fmt::Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| error.into().context(context()))
    }
}

impl From<io::Error> for Failure {
    /// Errors of the operating system may pass. The others come from decoders, about the data.
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(failure) => failure,
            Err(error) if error.raw_os_error().is_some() => Self::system(error),
            Err(error) => Self::job(error),
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(failure)
    }
}

impl Deref for Failure {
    type Target = FailureDetails;

    fn deref(&self) -> &FailureDetails {
        &self.0
    }
}

impl DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut FailureDetails {
        &mut self.0
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{origin}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
