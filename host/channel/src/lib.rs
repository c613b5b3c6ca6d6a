//! The socket between a node and one of its workers.
//!
//! The node sends a task. The worker then talks until it is done: it asks for each file it needs
//! and gets an open descriptor back, so it never handles a path. Both ends are the same binary,
//! so messages carry no version: each is a 32-bit length and that much postcard.

use std::{
    fs::File,
    io::{self, IoSlice, IoSliceMut, Read, Write},
    mem::MaybeUninit,
    ops::Range,
    os::{fd::AsFd, unix::net::UnixStream},
    time::Duration,
};

use mr_plan::{FileId, Report, Result, Window, limits};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// How often a worker that is getting somewhere says so.
pub const HEARTBEAT: Duration = Duration::from_millis(100);

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// The first message.
    Hello(Hello),
    /// Asks for these bytes of a file. Answered with a [`Granted`].
    Open(FileId, Range<u64>),
    /// Answered with a [`Granted`].
    Create(Purpose),
    /// The task is getting somewhere, and has read this much input in all.
    Progress {
        bytes: u64,
    },
    Log(String),
    Done(Result<Report>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hello {
    /// Only a worker with the same one can load this one's code.
    pub compiler: String,
    /// It has shut itself in.
    pub is_confined: bool,
}

/// On success a descriptor travels with it.
pub type Granted = Result<(FileId, Window)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Lives no longer than the job.
    Scratch,
    /// Becomes a part of the result.
    Part,
}

/// Sends a message, and with it a descriptor of `file`.
pub fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    file: Option<&File>,
) -> io::Result<()> {
    let mut frame = vec![0; 4];
    postcard::to_extend(message, &mut frame).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    let mut sent = 0;
    if let Some(file) = file {
        let descriptors = [file.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        sent = rustix::io::retry_on_intr(|| {
            sendmsg(socket, &[IoSlice::new(&frame)], &mut control, SendFlags::empty())
        })?;
    }
    socket.write_all(&frame[sent..])
}

/// Waits for a message, and takes the file that came with it.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Option<File>)> {
    let mut length = [0; 4];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::empty())
    })?;
    let file = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next().map(File::from),
        _ => None,
    });
    socket.read_exact(&mut length[received.bytes..])?;
    let length = u32::from_le_bytes(length);
    if length > limits::CHANNEL_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    // Memory grows with what arrives, not with what the length claims.
    let mut body = Vec::new();
    socket.take(length.into()).read_to_end(&mut body)?;
    Ok((postcard::from_bytes_exact(&body).map_err(io::Error::other)?, file))
}
