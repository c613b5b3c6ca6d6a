use std::{error::Error, fmt, io};

use mr_plan::Failure;
use quinn::{ConnectionError, TransportErrorCode};
use rustls::AlertDescription;
use serde::{Deserialize, Serialize};

use crate::protocol;

pub type Answer<T> = Result<T, Refusal>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Refusal {
    /// Another node, or this one a little later, may do it.
    Unavailable(String),
    /// Asking again will not help.
    Failed(Failure),
}

impl Refusal {
    pub fn unavailable(reason: impl fmt::Display) -> Self {
        Self::Unavailable(reason.to_string())
    }

    pub fn not_leader() -> Self {
        Self::unavailable("it does not lead the cluster")
    }

    /// Says whose refusal it is, where that matters.
    pub fn by(self, node: impl fmt::Display) -> Self {
        match self {
            Self::Unavailable(reason) => Self::Unavailable(format!("{node}: {reason}")),
            failed => failed,
        }
    }

    /// A stream's error, which may be its connection's.
    pub(crate) fn of_stream(error: impl Error + 'static) -> Self {
        let mut causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        match causes.find_map(|cause| cause.downcast_ref::<ConnectionError>()) {
            Some(lost) => lost.clone().into(),
            None => Self::unavailable(error),
        }
    }
}

impl From<ConnectionError> for Refusal {
    fn from(error: ConnectionError) -> Self {
        let is = |alert: AlertDescription| match &error {
            ConnectionError::ConnectionClosed(close) => {
                close.error_code == TransportErrorCode::crypto(alert.into())
            }
            _ => false,
        };
        match &error {
            ConnectionError::ApplicationClosed(close)
                if close.error_code == protocol::TURNED_AWAY.into() =>
            {
                let reason = String::from_utf8_lossy(&close.reason);
                let mut lines = reason.lines();
                let mut failure = Failure::job(lines.next().unwrap_or_default());
                failure.hint = lines.next().map(String::from);
                failure.into()
            }
            ConnectionError::ApplicationClosed(_) => Self::unavailable("it has stopped"),
            ConnectionError::TimedOut => Self::unavailable("it does not answer"),
            _ if is(AlertDescription::NoApplicationProtocol) => Self::unavailable(format!(
                "it does not speak {}; use the same version of mr on both sides",
                protocol::VERSION
            )),
            _ if is(AlertDescription::CertificateExpired) => Failure::job("the token has expired")
                .hint("ask the cluster's admin for a new one")
                .into(),
            _ => Self::unavailable(error),
        }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unavailable(reason) => Self::system(reason),
            Refusal::Failed(failure) => failure,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unavailable(reason) => reason.fmt(f),
            Self::Failed(failure) => failure.fmt(f),
        }
    }
}
