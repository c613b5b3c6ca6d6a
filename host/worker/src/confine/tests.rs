//! Native code behind the wall, aimed at a file, a listener and a process of the test's own.
//! Landlock and seccomp hold for one thread, so each case confines a new one.

use std::{
    fs::{self, File},
    io::{self, Read},
    net::{SocketAddr, TcpListener, TcpStream, UdpSocket},
    os::unix::net::{UnixListener, UnixStream},
    process::{Child, Command, Stdio},
    thread,
};

use rustix::process::{Pid, prlimit, test_kill_process};
use tempfile::TempDir;

use super::*;

struct Targets {
    folder: TempDir,
    tcp: SocketAddr,
    _listener: TcpListener,
    _unix: UnixListener,
    /// Ends when its standard input is dropped.
    bystander: Child,
}

type Probe = (&'static str, fn(&Targets) -> io::Result<()>);

const FILES: &[Probe] = &[
    ("read", |at| fs::read(at.folder.path().join("canary")).map(drop)),
    ("write", |at| fs::write(at.folder.path().join("canary"), "sings")),
    ("create", |at| fs::write(at.folder.path().join("new"), "")),
    ("list", |at| fs::read_dir(&at.folder).map(drop)),
    ("run", |_| Command::new("true").status().map(drop)),
    ("read memory", |at| File::open(format!("/proc/{}/mem", at.bystander.id())).map(drop)),
];

const THE_REST: &[Probe] = &[
    ("stat", |at| fs::metadata(at.folder.path().join("canary")).map(drop)),
    ("tcp", |at| TcpStream::connect(at.tcp).map(drop)),
    ("udp", |_| UdpSocket::bind("127.0.0.1:0").map(drop)),
    ("listen", |_| TcpListener::bind("127.0.0.1:0").map(drop)),
    ("unix", |at| UnixStream::connect(at.folder.path().join("socket")).map(drop)),
    ("signal", |at| Ok(test_kill_process(Pid::from_child(&at.bystander))?)),
    ("limit", |at| {
        let none = Rlimit { current: Some(0), maximum: Some(0) };
        Ok(prlimit(Some(Pid::from_child(&at.bystander)), Resource::Core, none).map(drop)?)
    }),
];

impl Targets {
    fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("canary"), "sings")?;
        let listener = TcpListener::bind("127.0.0.1:0")?;
        Ok(Self {
            tcp: listener.local_addr()?,
            _listener: listener,
            _unix: UnixListener::bind(folder.path().join("socket"))?,
            bystander: Command::new("cat").stdin(Stdio::piped()).spawn()?,
            folder,
        })
    }
}

/// The probes that get through.
fn reached(wall: fn() -> Attempt, probes: &[Probe]) -> Vec<&'static str> {
    let targets = Targets::new().unwrap();
    let behind_wall = || {
        wall().unwrap();
        let passes = |(name, probe): &Probe| probe(&targets).ok().map(|()| *name);
        probes.iter().filter_map(passes).collect()
    };
    thread::scope(|scope| scope.spawn(behind_wall).join().unwrap())
}

#[test]
fn with_no_wall_every_probe_gets_through() {
    let all = [FILES, THE_REST].concat();
    assert_eq!(reached(|| Ok(()), &all), all.iter().map(|(name, _)| *name).collect::<Vec<_>>());
}

#[test]
fn landlock_alone_keeps_native_code_from_files() {
    assert_eq!(reached(deny_paths, FILES), [""; 0]);
}

#[test]
fn seccomp_alone_keeps_native_code_from_files_listeners_and_processes() {
    assert_eq!(reached(deny_calls, &[FILES, THE_REST].concat()), [""; 0]);
}

#[test]
fn a_descriptor_that_was_passed_still_works_and_so_do_threads() {
    let targets = Targets::new().unwrap();
    let mut passed = File::open(targets.folder.path().join("canary")).unwrap();
    let behind_wall = move || {
        drop_privileges().and_then(|()| deny_paths()).and_then(|()| deny_calls()).unwrap();
        let mut content = [0; 5];
        thread::spawn(move || passed.read_exact(&mut content).map(|()| content)).join().unwrap()
    };
    assert_eq!(&thread::spawn(behind_wall).join().unwrap().unwrap(), b"sings");
}
