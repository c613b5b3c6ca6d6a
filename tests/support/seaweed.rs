//! A real S3 server on loopback, which knows one pair of keys and has the bucket `data`.

use std::{
    fs::{self, File},
    io::{self, Read},
    net::{Shutdown, TcpListener, TcpStream},
    process::{Child, Command},
    sync::{
        atomic::{AtomicU16, Ordering::Relaxed},
        mpsc::{self, Receiver},
    },
    thread,
};

use tempfile::TempDir;

use super::{Outcome, Run, built, wait_until};

pub const KEY_ID: &str = "test-id";
pub const SECRET: &str = "test-secret";
/// Each has a port, and another that is `GRPC` higher.
const SERVICES: [&str; 4] = ["s3", "filer", "master", "volume"];
const GRPC: u16 = 10_000;

pub struct Seaweed {
    pub endpoint: String,
    port: u16,
    server: Child,
    folder: TempDir,
}

impl Seaweed {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let keys = serde_json::json!({"identities": [{
            "name": "test",
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }]});
        fs::write(folder.path().join("keys.json"), keys.to_string()).unwrap();
        let port = free_ports();
        let ports =
            SERVICES.iter().zip(port..).map(|(service, port)| format!("-{service}.port={port}"));
        let log = File::create(folder.path().join("log")).unwrap();
        let server = Command::new(built("target/servers/bin/weed"))
            .args([
                "-logtostderr",
                "server",
                "-dir=.",
                "-s3",
                "-s3.config=keys.json",
                "-s3.port.iceberg=0",
            ])
            .args(["-ip=127.0.0.1", "-ip.bind=127.0.0.1"])
            .args(ports)
            .args([
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=512",
            ])
            .args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.max=30"])
            .arg("-volume.minFreeSpace=100MiB")
            .env_clear()
            .current_dir(&folder)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let seaweed = Self { endpoint: format!("http://127.0.0.1:{port}"), port, server, folder };
        seaweed.insist("--request PUT", "");
        // Once it has stored anything, a new server puts off writes until it is 15 s old, and may
        // fail those of several chunks. The second of these waits that out.
        seaweed.insist("--request PUT --data-binary 1", "probe");
        seaweed.insist("--request PUT --data-binary 2", "probe");
        seaweed.insist("--request DELETE", "probe");
        seaweed
    }

    fn insist(&self, request: &str, key: &str) {
        let attempt = || self.curl().args(request).arg(self.url(key)).start().finish();
        wait_until("the S3 server is ready", || attempt().status.success());
    }

    /// `mr` with this server and its keys, and nothing else from the environment.
    pub fn with_keys(&self, run: Run) -> Run {
        let mut run = self.without_keys(run);
        run.command.env("AWS_ACCESS_KEY_ID", KEY_ID).env("AWS_SECRET_ACCESS_KEY", SECRET);
        run
    }

    pub fn without_keys(&self, mut run: Run) -> Run {
        let own = run
            .command
            .get_envs()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let own: Vec<_> = own.collect();
        let home = run.command.get_current_dir().unwrap().to_owned();
        run.command.env_clear().envs(own).env("HOME", home).env("AWS_ENDPOINT_URL", &self.endpoint);
        // Even a fault in `mr` then sends nothing to a cloud's metadata address.
        run.command.env("AWS_METADATA_ENDPOINT", &self.endpoint);
        run
    }

    /// Routes `mr` through connections that each carry one megabyte to the server. Then one is
    /// handed to the receiver and hangs, or breaks if the receiver has been dropped.
    pub fn over_bad_line(&self, mut run: Run) -> (Run, Receiver<TcpStream>) {
        const CARRIED: u64 = 1 << 20;
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        run.command.env("AWS_ENDPOINT_URL", format!("http://{}", listener.local_addr().unwrap()));
        let (port, (sender, stuck)) = (self.port, mpsc::channel());
        let relay = move |client: TcpStream| -> io::Result<()> {
            let mut server = TcpStream::connect(("127.0.0.1", port))?;
            let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            let carried = io::copy(&mut (&client).take(CARRIED), &mut server);
            // So that the server's complaint about half of a request goes nowhere.
            server.shutdown(Shutdown::Both)?;
            if carried? == CARRIED {
                let _ = sender.send(client);
            }
            Ok(())
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let relay = relay.clone();
                thread::spawn(move || relay(client));
            }
        });
        (run, stuck)
    }

    /// `key` is escaped as in a URL. With `[1-9]` in it, this stores many objects.
    pub fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        let put =
            self.curl().args("--request PUT --header Content-Type:text/plain --data-binary @-");
        put.arg(self.url(key)).stdin(content).succeeds();
    }

    /// Its headers, and then its content.
    pub fn get(&self, key: &str) -> Outcome {
        self.curl().args("--include").arg(self.url(key)).succeeds()
    }

    /// The first 1,000 keys in a folder, without its name.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let listing = self.get(&format!("?prefix={folder}%2F"));
        let start = format!("<Key>{folder}/");
        listing
            .text()
            .split(&start)
            .skip(1)
            .map(|rest| rest.split('<').next().unwrap().into())
            .collect()
    }

    fn url(&self, key: &str) -> String {
        format!("{}/data/{key}", self.endpoint)
    }

    /// A client that shares no code with `mr`.
    fn curl(&self) -> Run {
        Run::new(Command::new("curl"))
            .args("--disable --silent --show-error --fail --noproxy * --aws-sigv4 aws:amz:us-east-1:s3")
            .args(&format!("--user {KEY_ID}:{SECRET} --header x-amz-content-sha256:UNSIGNED-PAYLOAD"))
    }
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
        if thread::panicking() {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            log.lines()
                .filter(|line| line.starts_with(['E', 'F']))
                .for_each(|line| eprintln!("{line}"));
        }
        for (service, port) in SERVICES.iter().zip(self.port + GRPC..) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{service}-grpc-{port}.sock"));
        }
    }
}

/// The first of enough for all services, below those that the system hands out.
fn free_ports() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(12_000);
    let is_free = |port| {
        [port, port + GRPC].iter().all(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
    };
    let firsts = std::iter::repeat_with(|| NEXT.fetch_add(SERVICES.len() as u16, Relaxed));
    firsts.take(1000).find(|&first| (first..).take(SERVICES.len()).all(is_free)).unwrap()
}
