//! One request and all that follows it. A message is a 32-bit little-endian length and that much
//! postcard. Raw bytes always have a length that both sides know, as a cut stream looks finished.

use std::{error::Error, time::Duration};

use bytes::Bytes;
use futures_util::FutureExt;
use mr_plan::{Failure, Result, show_size};
use quinn::{RecvStream, SendStream};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Answer, Refusal};

/// For any one step. A peer that is gone is noticed much sooner; this is for one that is stuck.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

pub struct Exchange {
    send: SendStream,
    receive: RecvStream,
    /// The longest message that this peer may send.
    limit: usize,
}

impl Exchange {
    pub(crate) fn new(send: SendStream, receive: RecvStream, limit: usize) -> Self {
        Self { send, receive, limit }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Answer<()> {
        self.send_bytes(frame(message)?).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> Answer<T> {
        let mut length = [0; 4];
        in_time(self.receive.read_exact(&mut length)).await?;
        let length = u32::from_le_bytes(length) as usize;
        if length > self.limit {
            let limit = show_size(self.limit as u64);
            return Err(Failure::usage(format!("a message may have {limit}")).into());
        }
        // Memory grows with what arrives, not with what the length claims.
        let mut body = Vec::new();
        self.receive_bytes(length, &mut body).await?;
        Ok(decode(&body)?)
    }

    /// Sends a success. A handler's error is sent by whoever called it.
    pub async fn reply(&mut self, reply: &impl Serialize) -> Answer<()> {
        self.send(&Answer::Ok(reply)).await
    }

    pub async fn answer<T: DeserializeOwned>(&mut self) -> Answer<T> {
        self.receive().await?
    }

    pub async fn send_bytes(&mut self, bytes: Bytes) -> Answer<()> {
        in_time(self.send.write_chunk(bytes)).await
    }

    /// Adds exactly `length` bytes to `buffer`.
    pub async fn receive_bytes(&mut self, length: usize, buffer: &mut Vec<u8>) -> Answer<()> {
        const STEP_BYTES: usize = 1 << 20;
        let end = buffer.len() + length;
        while buffer.len() < end {
            let (stream, step_end) = (&mut self.receive, end.min(buffer.len() + STEP_BYTES));
            in_time(async {
                while buffer.len() < step_end {
                    let chunk = stream.read_chunk(step_end - buffer.len(), true).await?;
                    let cut = quinn::ReadExactError::FinishedEarly(buffer.len());
                    buffer.extend_from_slice(&chunk.ok_or(cut)?.bytes);
                }
                Ok::<_, quinn::ReadExactError>(())
            })
            .await?;
        }
        Ok(())
    }

    /// For a length that this side has chosen or checked.
    pub async fn receive_exactly(&mut self, length: usize) -> Answer<Bytes> {
        let mut buffer = Vec::with_capacity(length);
        self.receive_bytes(length, &mut buffer).await.map(|()| buffer.into())
    }

    /// Says that nothing more will be sent, as dropping it does.
    pub fn finish(&mut self) {
        let _ = self.send.finish();
    }

    /// Breaks off raw bytes, where a refusal would be taken for more of them.
    pub fn abort(&mut self) {
        let _ = self.send.reset(0u8.into());
    }

    /// Waits until the peer no longer listens.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        self.send.stopped().map(drop)
    }
}

/// A message as it travels.
pub fn frame(message: &impl Serialize) -> Result<Bytes> {
    let mut frame = vec![0; 4];
    postcard::to_extend(message, &mut frame).map_err(Failure::system)?;
    let length = u32::try_from(frame.len() - 4).map_err(Failure::system)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    Ok(frame.into())
}

/// A message's body, with nothing left over.
pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    postcard::from_bytes_exact(body).map_err(|_| Failure::usage("a message is malformed"))
}

async fn in_time<T, E: Error + 'static>(step: impl Future<Output = Result<T, E>>) -> Answer<T> {
    let finished = tokio::time::timeout(PATIENCE, step).await;
    finished.map_err(|_| Refusal::unavailable("it is stuck"))?.map_err(Refusal::of_stream)
}
