//! Starts `mr`, and ends it if it hangs or if its test fails first.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Seek, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
};

use bstr::ByteSlice;
use rustix::process::{Resource, Rlimit, Signal, setrlimit};

use super::{Outcome, PATIENCE, kill};

#[must_use]
pub struct Run {
    /// For what the methods do not cover, such as another standard output.
    pub command: Command,
    stdin: Vec<u8>,
    stdout: File,
}

pub struct Running {
    child: Child,
    label: String,
    stdout: File,
    stderr: Vec<u8>,
    /// Dropping it calls off the watchdog.
    _watched: mpsc::Sender<()>,
}

impl Run {
    pub fn new(mut command: Command) -> Self {
        let stdout = tempfile::tempfile().unwrap();
        command.stdin(Stdio::piped()).stdout(stdout.try_clone().unwrap()).stderr(Stdio::piped());
        Self { command, stdin: Vec::new(), stdout }
    }

    /// Arguments that are separated by spaces.
    pub fn args(mut self, arguments: &str) -> Self {
        self.command.args(arguments.split(' ').filter(|argument| !argument.is_empty()));
        self
    }

    /// One argument, whatever it holds.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Gives `--input -`, and pipes this to it.
    pub fn input(self, content: impl AsRef<[u8]>) -> Self {
        self.args("--input -").stdin(content)
    }

    pub fn stdin(self, content: impl AsRef<[u8]>) -> Self {
        Self { stdin: content.as_ref().into(), ..self }
    }

    /// Makes writes past this size fail, much as they do on a full disk.
    #[allow(unsafe_code)]
    pub fn with_file_limit(mut self, bytes: u64) -> Self {
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        // SAFETY: both are bare system calls, which may be made between fork and exec.
        unsafe {
            self.command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                Ok(setrlimit(Resource::Fsize, limit)?)
            })
        };
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        self.start().finish().exited(0)
    }

    /// Checks the exit status, that standard error says all of these, and that there is no result.
    #[track_caller]
    pub fn fails<const N: usize>(self, status: i32, says: [&str; N]) -> Outcome {
        let outcome = self.start().finish().exited(status).says(says);
        assert!(outcome.stdout.is_empty(), "a failure printed a result\n{outcome}");
        outcome
    }

    pub fn start(self) -> Running {
        let Self { mut command, stdin, stdout } = self;
        let mut child = command.spawn().unwrap();
        if let Some(mut pipe) = child.stdin.take() {
            // It may well end without reading its input.
            thread::spawn(move || pipe.write_all(&stdin).ok());
        }
        let (watched, called_off) = mpsc::channel();
        let id = child.id();
        thread::spawn(move || {
            if called_off.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                kill(id, Signal::KILL);
            }
        });
        let arguments: Vec<_> = command.get_args().map(OsStr::to_string_lossy).collect();
        let label = format!("mr {}", arguments.join(" "));
        Running { child, label, stdout, stderr: Vec::new(), _watched: watched }
    }
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Reads standard error until it says `text`. No more is read until the next call, so a job
    /// that logs more than the pipe holds stands still meanwhile.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        let (start, mut chunk) = (self.stderr.len(), [0; 4096]);
        while !self.stderr[start..].contains_str(text) {
            let length = self.child.stderr.as_mut().unwrap().read(&mut chunk).unwrap();
            assert!(length > 0, "`{}` never said {text:?}:\n{}", self.label, self.stderr.as_bstr());
            self.stderr.extend(&chunk[..length]);
        }
    }

    pub fn finish(mut self) -> Outcome {
        if let Some(pipe) = &mut self.child.stderr {
            pipe.read_to_end(&mut self.stderr).unwrap();
        }
        let (status, mut stdout) = (self.child.wait().unwrap(), Vec::new());
        self.stdout.rewind().and_then(|()| self.stdout.read_to_end(&mut stdout)).unwrap();
        let stderr = self.stderr.to_str_lossy().into();
        Outcome { label: self.label.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
