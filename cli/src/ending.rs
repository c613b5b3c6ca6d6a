//! How a command ends.

use mr_plan::Result;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub enum Ending {
    Returned(Result<()>),
    Signalled(SignalKind),
}

/// Ctrl-C and `kill`, for a command that has to tidy up. SIGHUP is left alone, or `nohup` would
/// stop working.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    /// From here on they no longer end the process.
    pub fn catch() -> Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    /// Drops `work` if one comes first.
    pub async fn race(mut self, work: impl Future<Output = Result<()>>) -> Ending {
        tokio::select! {
            returned = work => Ending::Returned(returned),
            _ = self.interrupt.recv() => Ending::Signalled(SignalKind::interrupt()),
            _ = self.terminate.recv() => Ending::Signalled(SignalKind::terminate()),
        }
    }
}

impl From<Result<Self>> for Ending {
    fn from(ending: Result<Self>) -> Self {
        ending.unwrap_or_else(|failure| Self::Returned(Err(failure)))
    }
}
