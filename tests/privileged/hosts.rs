//! Machines that are network namespaces, each with a real sshd. Creating them takes root.
//!
//! The user's machine is one more namespace, which holds the bridge between them all. Nothing in
//! them has a route to anywhere else.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Desk, Run, wait_until};

pub struct Hosts {
    pub desk: Desk,
    /// The user's first, so that a host's number is its place.
    namespaces: Vec<String>,
    servers: Vec<Option<Child>>,
}

impl Hosts {
    /// Host N is 10.77.0.N, and its `MR_HOME` is `home N`.
    pub fn start(count: usize) -> Self {
        let id = fastrand::u32(..);
        let namespaces = (0..=count).map(|number| format!("mr-hosts-{id:x}-{number}")).collect();
        let mut hosts =
            Self { desk: Desk::new(), namespaces, servers: (0..=count).map(|_| None).collect() };
        hosts.connect();
        hosts.make_keys();
        (1..=count).for_each(|host| hosts.start_sshd(host));
        hosts
    }

    /// This binary, on the user's machine.
    pub fn run(&self, binary: impl AsRef<Path>) -> Run {
        let path =
            format!("{}:{}", self.desk.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = self.inside(0);
        command.arg(binary.as_ref()).env("PATH", path).env("MR_HOME", self.desk.home());
        Run::new(command)
    }

    pub fn mr(&self, arguments: &str) -> Run {
        self.run(env!("CARGO_BIN_EXE_mr")).args(arguments)
    }

    /// What `mr cluster up` keeps on a host.
    pub fn folder(&self, host: usize) -> PathBuf {
        self.desk.path(format!("home {host}/host-10.77.0.{host}"))
    }

    pub fn start_sshd(&mut self, host: usize) {
        let here = self.desk.path("").display().to_string();
        let settings = format!(
            "ListenAddress 10.77.0.{host}\nHostKey {here}host-key\nAuthorizedKeysFile {here}user-key.pub\n\
             PidFile none\nStrictModes no\nUsePAM no\nUseDNS no\nPasswordAuthentication no\n\
             KexAlgorithms curve25519-sha256\nSetEnv \"MR_HOME={here}home {host}\"\n"
        );
        self.desk.write(format!("sshd-{host}"), settings);
        // Its unprivileged half shuts itself in there.
        fs::create_dir_all("/run/sshd").unwrap();
        let mut sshd = self.inside(host);
        sshd.args(["/usr/sbin/sshd", "-D", "-e", "-f", &format!("{here}sshd-{host}")]);
        self.servers[host] = Some(sshd.stderr(Stdio::null()).spawn().unwrap());
        let try_login = || self.run("ssh").args(&format!("10.77.0.{host} true")).start().finish();
        wait_until("sshd lets the user in", || try_login().status.success());
    }

    pub fn stop_sshd(&mut self, host: usize) {
        let _ = self.servers[host].take().map(|mut sshd| sshd.kill().and_then(|()| sshd.wait()));
    }

    /// All that runs on a host, but for its sshd and the sessions of that.
    pub fn processes(&self, host: usize) -> Vec<u32> {
        let is_ssh = |pid: &u32| {
            fs::read_to_string(format!("/proc/{pid}/comm"))
                .map_or(true, |name| name.starts_with("sshd"))
        };
        self.all_processes(host).into_iter().filter(|pid| !is_ssh(pid)).collect()
    }

    fn all_processes(&self, host: usize) -> Vec<u32> {
        let listed = Run::new(Command::new("ip"))
            .args("netns pids")
            .arg(&self.namespaces[host])
            .start()
            .finish();
        listed.text().lines().map(|pid| pid.parse().unwrap()).collect()
    }

    fn connect(&self) {
        let ip = |arguments: String| _ = Run::new(Command::new("ip")).args(&arguments).succeeds();
        let user = &self.namespaces[0];
        for (number, name) in self.namespaces.iter().enumerate() {
            ip(format!("netns add {name}"));
            if number == 0 {
                ip(format!("-n {user} link add wire type bridge"));
            } else {
                ip(format!(
                    "-n {user} link add to-{number} up master wire type veth peer wire netns {name}"
                ));
            }
            ip(format!(
                "-n {name} address add 10.77.0.{}/24 dev wire",
                if number == 0 { 254 } else { number }
            ));
            ip(format!("-n {name} link set wire up"));
            ip(format!("-n {name} link set lo up"));
        }
    }

    /// The `ssh` on the user's path is the system's, with only these settings.
    fn make_keys(&self) {
        for key in ["host-key", "user-key"] {
            Run::new(Command::new("ssh-keygen"))
                .args("-q -t ed25519 -N")
                .arg("")
                .arg("-f")
                .arg(self.desk.path(key))
                .succeeds();
        }
        let here = self.desk.path("").display().to_string();
        self.desk.write("known", [&b"* "[..], &self.desk.read("host-key.pub")].concat());
        self.desk.write(
            "ssh",
            format!(
                "IdentityFile {here}user-key\nIdentityAgent none\nUserKnownHostsFile {here}known\n"
            ),
        );
        self.desk.write("bin/ssh", format!("#!/bin/sh\nexec /usr/bin/ssh -F {here}ssh \"$@\"\n"));
        fs::set_permissions(self.desk.path("bin/ssh"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn inside(&self, host: usize) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.namespaces[host]]).current_dir(self.desk.path(""));
        command
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        for host in 0..self.namespaces.len() {
            self.stop_sshd(host);
            let left =
                self.all_processes(host).into_iter().filter_map(|pid| Pid::from_raw(pid as i32));
            left.for_each(|pid| _ = kill_process(pid, Signal::KILL));
            Run::new(Command::new("ip"))
                .args("netns delete")
                .arg(&self.namespaces[host])
                .start()
                .finish();
        }
    }
}
