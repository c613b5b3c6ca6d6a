//! A cluster for one test, and ways to get at its nodes.

use std::{
    fs,
    io::{PipeWriter, Write},
    ops::Deref,
    path::PathBuf,
};

use mr_model::{Contact, NodeId};
use mr_node::NodeHome;
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Desk, Outcome, Run, Running, is_alive, kill, wait_until};

/// As a desk it is the admin's.
pub struct Cluster {
    desk: Desk,
    /// A loopback address of its own, so that no other cluster takes its ports while it is down.
    pub host: String,
    size: usize,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub id: u64,
    pub pid: u32,
    pub data: PathBuf,
    pub address: String,
    pub is_leader: bool,
}

/// A command that has been given only some of its input.
pub struct Pipe {
    pub command: Running,
    input: PipeWriter,
}

pub fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut content = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut content);
    content
}

impl Cluster {
    pub fn new(size: usize) -> Self {
        Self::with(size, "")
    }

    /// `settings` are lines of TOML for every node.
    pub fn with(size: usize, settings: &str) -> Self {
        Self::at(Desk::in_memory(), size, settings)
    }

    pub fn at(desk: Desk, size: usize, settings: &str) -> Self {
        let host = format!("127.{}.{}.1", fastrand::u8(1..), fastrand::u8(..));
        let config = desk.home().join("settings.toml");
        fs::write(
            &config,
            format!("address = '{host}'\ndead-after = '4s'\nkeep-free = '4MiB'\n{settings}"),
        )
        .unwrap();
        let cluster = Self { desk, host, size };
        cluster.mr(&format!("cluster up --local {size} --config")).arg(config).succeeds();
        cluster
    }

    /// Starts the nodes that are down.
    pub fn revive(&self) {
        self.mr(&format!("cluster up --local {}", self.size)).succeeds();
    }

    /// The report of a command that takes `--json`.
    #[track_caller]
    pub fn json(&self, command: &str) -> Value {
        self.mr(command).arg("--json").succeeds().json()
    }

    /// Those that are live.
    pub fn nodes(&self) -> Vec<Node> {
        let node = |node: &Value| {
            Some(Node {
                id: node["id"].as_u64()?,
                pid: node["pid"].as_u64()? as u32,
                data: node["data_dir"].as_str()?.into(),
                address: node["address"].as_str()?.into(),
                is_leader: node["role"] == "leader",
            })
        };
        self.json("cluster status")["nodes"].as_array().unwrap().iter().filter_map(node).collect()
    }

    pub fn node(&self, id: u64) -> Node {
        self.nodes().into_iter().find(|node| node.id == id).unwrap()
    }

    pub fn leader(&self) -> Node {
        self.nodes().into_iter().find(|node| node.is_leader).unwrap()
    }

    pub fn follower(&self) -> Node {
        self.nodes().into_iter().find(|node| !node.is_leader).unwrap()
    }

    /// The copies that all nodes hold.
    pub fn copies(&self) -> u64 {
        let status = self.json("cluster status");
        status["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|node| node["blocks"].as_u64().unwrap())
            .sum()
    }

    /// The nodes that have each block of a file.
    pub fn places(&self, path: &str) -> Vec<Vec<u64>> {
        let report = self.json(&format!("fs fsck --quick --blocks {path}"));
        let blocks = report["entries"][0]["blocks"].as_array().unwrap();
        blocks.iter().map(|block| serde_json::from_value(block["nodes"].clone()).unwrap()).collect()
    }

    /// Until every block has its copies, and each has been read through.
    pub fn wait_until_sound(&self) {
        wait_until("all blocks are sound", || {
            let report = self.mr("fs fsck --json").start().finish().json();
            ["missing_blocks", "short_blocks", "damaged_copies"]
                .iter()
                .all(|count| report[count] == 0)
        });
    }

    /// A desk that is logged in as a new tenant.
    pub fn tenant(&self, name_and_flags: &str) -> Desk {
        let (desk, token) =
            (Desk::with_own_cache(), self.mr("tenant add").args(name_and_flags).succeeds());
        desk.mr("login").arg(token.text().trim()).succeeds();
        desk
    }

    /// Waits until a job logs `text`.
    pub fn wait_for_log(&self, job: &str, text: &str) {
        wait_until(text, || self.mr("job logs").arg(job).succeeds().text().contains(text));
    }
}

impl Deref for Cluster {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for node in fs::read_dir(self.home().join("cluster")).into_iter().flatten().flatten() {
                let log = fs::read_to_string(node.path().join("log")).unwrap_or_default();
                let start = log.floor_char_boundary(log.len().saturating_sub(2500));
                eprintln!("{}:\n{}", node.path().display(), &log[start..]);
            }
        }
        self.mr("cluster down").start().finish();
    }
}

impl Node {
    pub fn contact(&self) -> Contact {
        Contact { id: NodeId(self.id), address: self.address.parse().unwrap() }
    }

    pub fn kill(&self) {
        kill(self.pid, Signal::KILL);
        // A thread that waits for the disk holds the folder after the others have gone.
        wait_until("a node has died", || {
            !is_alive(self.pid) && NodeHome::running(&self.data).is_none()
        });
    }

    /// The files in one of its folders, however deep.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries =
            walkdir::WalkDir::new(self.data.join(folder)).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .collect()
    }
}

impl Pipe {
    pub fn to(mut run: Run) -> Self {
        let (reader, input) = std::io::pipe().unwrap();
        run.command.stdin(reader);
        Self { command: run.start(), input }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn finish(self) -> Outcome {
        drop(self.input);
        self.command.finish()
    }
}

impl Run {
    /// Returns the job's id.
    #[track_caller]
    pub fn detached(self) -> String {
        self.arg("--detach").succeeds().text().trim().into()
    }
}
