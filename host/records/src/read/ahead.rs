//! Decompresses beside the task that reads, since a file that does not split leaves cores idle.

use std::{
    io::{self, Cursor, Read},
    mem, panic,
    sync::mpsc::{self, Receiver},
    thread::{self, JoinHandle},
};

use super::Stream;

/// Small files, and glances at the start of large ones, are not worth a thread.
const READ_ALONE: usize = 2 << 20;
const PIECE: usize = 256 << 10;
const PIECES_AHEAD: usize = 4;

pub struct ReadAhead {
    state: State,
    read_alone: usize,
}

enum State {
    Alone(Stream),
    Helped { piece: Cursor<Vec<u8>>, pieces: Receiver<Vec<u8>>, helper: JoinHandle<io::Result<()>> },
    Ended,
}

impl ReadAhead {
    pub fn new(stream: Stream) -> Self {
        Self { state: State::Alone(stream), read_alone: 0 }
    }

    /// Waits for the helper, which may not touch the file once its task is over.
    fn end(&mut self) -> io::Result<()> {
        let State::Helped { pieces, helper, .. } = mem::replace(&mut self.state, State::Ended)
        else {
            return Ok(());
        };
        drop(pieces);
        helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match &mut self.state {
                State::Alone(stream) if self.read_alone < READ_ALONE => {
                    return stream.read(buffer).inspect(|length| self.read_alone += length);
                }
                State::Alone(stream) => {
                    self.state = helped(mem::replace(stream, Box::new(io::empty())))?
                }
                State::Helped { piece, .. } if piece.position() < piece.get_ref().len() as u64 => {
                    return piece.read(buffer);
                }
                State::Helped { piece, pieces, .. } => match pieces.recv() {
                    Ok(next) => *piece = Cursor::new(next),
                    Err(_) => self.end()?,
                },
                State::Ended => return Ok(0),
            }
        }
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        // A fault in what was never asked for is no fault of this reader's.
        let _ = self.end();
    }
}

fn helped(mut stream: Stream) -> io::Result<State> {
    let (sender, pieces) = mpsc::sync_channel(PIECES_AHEAD);
    let helper = thread::Builder::new().spawn(move || {
        loop {
            let mut piece = Vec::with_capacity(PIECE);
            let read = stream.by_ref().take(PIECE as u64).read_to_end(&mut piece);
            if sender.send(piece).is_err() || read? < PIECE {
                return Ok(());
            }
        }
    })?;
    Ok(State::Helped { piece: Cursor::default(), pieces, helper })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Broken;

    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("broken"))
        }
    }

    #[test]
    fn every_byte_comes_in_order_and_then_the_end_or_the_error() {
        for length in [0, 5, READ_ALONE, READ_ALONE + PIECE, 3 * READ_ALONE + 7] {
            let bytes: Vec<u8> = (0..length).map(|at| (at % 251) as u8).collect();
            let (whole, mut read) = (|| Cursor::new(bytes.clone()), Vec::new());
            ReadAhead::new(Box::new(whole())).read_to_end(&mut read).unwrap();
            assert!(read == bytes);

            read.clear();
            let ended = ReadAhead::new(Box::new(whole().chain(Broken))).read_to_end(&mut read);
            assert!(read == bytes && ended.unwrap_err().to_string() == "broken");
        }
    }

    #[test]
    fn a_reader_may_stop_early() {
        let mut start = ReadAhead::new(Box::new(io::repeat(1))).take(2 * READ_ALONE as u64);
        assert_eq!(io::copy(&mut start, &mut io::sink()).unwrap(), 2 * READ_ALONE as u64);
    }
}
