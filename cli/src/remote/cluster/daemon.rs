//! Starts and stops `mr node` processes on this machine.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use mr_net::Credentials;
use mr_node::NodeHome;
use mr_plan::{Context, Failure, Result};
use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(10);

/// The daemons that this command has started, each with the folder of its log.
#[derive(Default)]
pub struct Started(Vec<(PathBuf, Child)>);

impl Started {
    /// With its log in `folder`.
    pub fn spawn(
        &mut self,
        folder: &Path,
        arguments: Vec<OsString>,
        invitation: Option<&Credentials>,
    ) -> Result<()> {
        let log = File::options().append(true).create(true).open(folder.join("log"))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("node").args(arguments);
        command
            .args(invitation.map(|_| "--join=-"))
            .env_remove("MR_INVITATION")
            .env_remove("MR_TOKEN");
        // In a group of its own, so that it outlives this command's terminal.
        command
            .current_dir(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log);
        let mut child = command.spawn().context(|| "cannot start a node")?;
        if let Some((mut stdin, invitation)) = child.stdin.take().zip(invitation) {
            stdin.write_all(invitation.to_token().as_bytes())?;
        }
        self.0.push((folder.into(), child));
        Ok(())
    }

    pub fn wait_for<T>(
        &mut self,
        what: &str,
        mut found: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let began = Instant::now();
        loop {
            let found = found();
            self.check()?;
            if let Some(found) = found? {
                return Ok(found);
            }
            if began.elapsed() > PATIENCE {
                return Err(Failure::system(format!("gave up waiting for {what}"))
                    .hint("each node's folder has its log"));
            }
            sleep(PAUSE);
        }
    }

    /// Fails if one has stopped.
    pub fn check(&mut self) -> Result<()> {
        for (folder, child) in &mut self.0 {
            if child.try_wait()?.is_some() {
                let log = folder.join("log");
                let text = String::from_utf8_lossy_owned(fs::read(&log)?);
                let error = text
                    .rsplit_once("error: ")
                    .map_or("", |(_, error)| error.lines().next().unwrap_or_default());
                return Err(Failure::system(format!("a node has stopped: {error}"))
                    .hint(format!("see {}", log.display())));
            }
        }
        Ok(())
    }
}

/// Each is known by the lock that it holds, so no other process is hit.
pub fn stop(nodes: &[PathBuf]) -> Result<()> {
    let running =
        || nodes.iter().filter_map(|node| Pid::from_raw(NodeHome::running(node)?.try_into().ok()?));
    for (signals, patience) in
        [(&[Signal::TERM, Signal::CONT][..], PATIENCE / 6), (&[Signal::KILL], PATIENCE)]
    {
        running().for_each(|pid| signals.iter().for_each(|signal| _ = kill_process(pid, *signal)));
        let began = Instant::now();
        while began.elapsed() < patience {
            if running().next().is_none() {
                return Ok(());
            }
            sleep(PAUSE);
        }
    }
    Err(Failure::system("a node does not stop"))
}
