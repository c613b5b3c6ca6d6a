//! Runs `mr` on a host, through the system's ssh.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
    thread,
};

use mr_plan::{Context, Failure, Result};

use super::{
    agent::{BINARY_PREFIX, Order, State},
    list::Host,
};

/// The status with which a script says that the host has no such binary.
const ABSENT: i32 = 77;
const HOSTS_AT_ONCE: usize = 16;

/// This program, as it is copied to the hosts.
pub struct Binary {
    /// Named by its content, so that a new one can lie beside the one that runs.
    pub name: String,
    bytes: Vec<u8>,
}

impl Binary {
    pub fn own() -> Result<Self> {
        let bytes =
            std::env::current_exe().and_then(fs::read).context(|| "cannot read mr itself")?;
        Ok(Self { name: format!("{BINARY_PREFIX}{}", &blake3::hash(&bytes).to_hex()[..16]), bytes })
    }
}

impl Host {
    /// Copies the binary there first, if need be.
    pub fn obey(&self, binary: &Binary, order: &Order) -> Result<State> {
        let Binary { name, bytes } = binary;
        if let Some(state) = self.order(name, order)? {
            return Ok(state);
        }
        // It gets its name only if it is whole, and runs there.
        let install = format!(
            "umask 077 && mkdir -p \"$d\" && cd \"$d\" && cat >upload && chmod 700 upload && \
             test $(wc -c <upload) = {} && ./upload --version && mv upload {name}",
            bytes.len()
        );
        self.run(&install, bytes).map_err(|mut failure| {
            failure.hint.get_or_insert("a host needs room for mr, the same kind of processor as this machine, and a C library as new".into());
            failure.context("cannot install mr")
        })?;
        self.order(name, order)?.ok_or_else(|| Failure::system("mr has vanished from there"))
    }

    /// With whichever binary it has. One that has none has nothing to do.
    pub fn obey_as_it_is(&self, order: &Order) -> Result<()> {
        self.order(&format!("{BINARY_PREFIX}*"), order).map(drop)
    }

    /// The order goes by standard input, where other users cannot see its secrets.
    fn order(&self, binary: &str, order: &Order) -> Result<Option<State>> {
        let script = format!(
            "for mr in \"$d\"/{binary}; do test -x \"$mr\" && exec \"$mr\" agent; done; exit {ABSENT}"
        );
        let answer = self.run(&script, &serde_json::to_vec(order).expect("it is plain data"))?;
        // The login shell may have said something first.
        let read = |answer: String| {
            serde_json::from_str(answer.lines().last().unwrap_or_default())
                .map_err(Failure::system)?
        };
        answer.map(read).transpose()
    }

    /// `$d` is the host's folder, which has its name since hosts may share a home.
    fn run(&self, script: &str, input: &[u8]) -> Result<Option<String>> {
        let folder =
            format!("${{MR_HOME:-${{XDG_DATA_HOME:-$HOME/.local/share}}/mr}}/host-{}", self.name);
        let mut ssh = Command::new("ssh");
        ssh.args(["-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=15"]);
        ssh.args(self.user.iter().flat_map(|user| ["-l", user]));
        ssh.args(["--", &self.name, &format!("sh -c 'd=\"{folder}\"; {script}'")]);
        let started =
            ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut ssh = started.context(|| "cannot run ssh")?;
        let mut stdin = ssh.stdin.take().expect("it is piped");
        let output = thread::scope(|scope| {
            // If it stops reading, its status says why.
            scope.spawn(move || stdin.write_all(input));
            ssh.wait_with_output()
        })?;
        let failure = Failure::job(match String::from_utf8_lossy(&output.stderr).trim() {
            "" => format!("ssh ended with {}", output.status),
            said => said.replace('\r', ""),
        });
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy_owned(output.stdout))),
            Some(ABSENT) => Ok(None),
            Some(255) => Err(failure
                .hint(format!("`ssh {} true` has to work without asking anything", self.name))),
            _ => Err(failure),
        }
    }
}

/// Acts on several hosts at once. Each failure names its host.
pub fn on_each<'a, T: Send>(
    hosts: impl IntoIterator<Item = &'a Host>,
    act: impl Fn(&Host) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let act = &|host: &Host| act(host).context(|| host.name.clone());
    let together = |hosts: &[&Host]| {
        thread::scope(|scope| {
            let threads: Vec<_> =
                hosts.iter().map(|&host| scope.spawn(move || act(host))).collect();
            Vec::from_iter(
                threads.into_iter().map(|thread| thread.join().expect("it does not panic")),
            )
        })
    };
    Vec::from_iter(hosts).chunks(HOSTS_AT_ONCE).flat_map(together).collect()
}
