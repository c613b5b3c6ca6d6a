//! The commands that talk to a cluster.

pub mod cluster;
pub mod fs;
pub mod job;
pub mod login;
pub mod node;
pub mod submit;
pub mod tenant;
pub mod ui;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use mr_client::{Client, Meter};
use mr_model::StorePath;
use mr_net::{Credentials, protocol::Renew};
use mr_plan::{Failure, Result};
use tokio::runtime::Runtime;

use self::login::Login;
use crate::{home::Home, show::Progress};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("threads can be started"));

/// A connection to the cluster that the user is logged in to.
pub struct Remote {
    pub client: Client,
    /// To be brought up to date afterwards, unless the token came from elsewhere.
    saved: Option<(Login, Credentials)>,
}

impl Remote {
    pub fn with(credentials: &Credentials) -> Result<Self> {
        let _runtime = RUNTIME.enter();
        Ok(Self { client: Client::new(credentials)?, saved: None })
    }

    pub fn if_logged_in(home: &Home) -> Result<Option<Self>> {
        if let Some(token) = std::env::var("MR_TOKEN").ok().filter(|token| !token.is_empty()) {
            return Self::with(
                &token.parse().map_err(|failure: Failure| failure.context("MR_TOKEN"))?,
            )
            .map(Some);
        }
        let login = Login::of(home);
        let Some(credentials) = login.read()? else { return Ok(None) };
        let mut remote = Self::with(&credentials)?;
        remote.saved = Some((login, credentials));
        Ok(Some(remote))
    }

    pub fn connect() -> Result<Self> {
        Self::if_logged_in(&Home::find()?)?.ok_or_else(not_logged_in)
    }

    /// Runs a command to its end.
    pub fn run<T>(command: impl AsyncFnOnce(&Client) -> Result<T>) -> Result<T> {
        let remote = Self::connect()?;
        remote.client.wait(command(&remote.client))
    }

    /// Keeps the nodes that it has learnt of, the leader first, and renews the certificate in time.
    fn update_login(&self) -> Result<()> {
        let Some((login, old)) =
            self.saved.as_ref().filter(|_| self.client.link.leader().is_some())
        else {
            return Ok(());
        };
        let mut new = Credentials { contacts: self.client.link.contacts(), ..old.clone() };
        if old.identity()?.should_renew() {
            new.certificate = self.client.wait(self.client.ask(Renew))?;
        }
        // The user may have logged in elsewhere meanwhile.
        if new != *old && login.read()?.as_ref() == Some(old) { login.write(&new) } else { Ok(()) }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // The old login still works.
        let _ = self.update_login();
        self.client.wait(self.client.link.peers.close());
    }
}

pub fn not_logged_in() -> Failure {
    Failure::job("this needs a cluster, and you are not logged in to one")
        .hint("`mr login TOKEN` logs in, and `mr cluster up --local 3` starts one here")
}

/// `None` for a path on this machine.
pub fn store_path(path: &std::path::Path) -> Option<Result<StorePath>> {
    let rest = path.to_str()?.strip_prefix(StorePath::SCHEME)?;
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.parse())
}

/// Shows a meter's bytes while `work` lasts. `total` is 0 if it is not known.
pub async fn with_bar<T>(
    progress: &Arc<Progress>,
    label: &str,
    meter: &Arc<Meter>,
    total: u64,
    work: impl Future<Output = T>,
) -> T {
    let (progress, label, meter) = (progress.clone(), label.to_owned(), meter.clone());
    let bar = tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            progress.show_bytes(&label, meter.done(), total);
        }
    });
    let result = work.await;
    bar.abort();
    result
}
