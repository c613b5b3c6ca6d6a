//! `mr ui`. It is a client like any other, so the cluster decides what its user may see.

mod files;
mod jobs;

use std::{
    net::SocketAddr,
    process::{Command, Stdio},
    thread,
};

use clap::Args;
use mr_client::Client;
use mr_dashboard::{Dashboard, Query, Source};
use mr_model::TenantId;
use mr_net::protocol::{ListTenants, Status};
use mr_plan::{Failure, Result};
use mr_store::disk;
use serde_json::{Value, json};

use super::{RUNTIME, Remote, cluster, not_logged_in, tenant};
use crate::{home::Home, runs::Runs, show};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Args)]
pub struct UiArgs {
    /// Where to listen; port 0 is any that is free
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    address: SocketAddr,

    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

struct Facts {
    client: Option<Client>,
    runs: Runs,
}

pub fn run(args: UiArgs) -> Result<()> {
    let home = Home::find()?;
    let remote = Remote::if_logged_in(&home)?;
    let dashboard = Dashboard::bind(args.address)?;
    if !args.address.ip().is_loopback() {
        show::to_stderr(
            "warning: this is plain HTTP, so whoever can watch the network can log in; \
             an ssh tunnel to loopback is safer\n",
        );
    }
    show::to_stdout(&(dashboard.link() + "\n"))?;
    show::to_stderr("the link logs in to the dashboard, until Ctrl-C stops it\n");
    if !args.no_open
        && let Err(failure) = open(&dashboard.link(), &home)
    {
        show::to_stderr(&format!(
            "note: cannot open a browser: {}\n",
            show::line(&failure.message)
        ));
    }
    let client = remote.as_ref().map(|remote| remote.client.clone());
    Err(RUNTIME.block_on(dashboard.serve(Facts { client, runs: Runs::of(&home) })))
}

/// By way of a private file, since other users can read a command's arguments.
fn open(link: &str, home: &Home) -> Result<()> {
    let path = home.data.join("dashboard.html");
    let page = format!("<!doctype html><meta http-equiv=\"refresh\" content=\"0; url={link}\">\n");
    disk::create_folder(&home.data)?;
    disk::replace(&path, page.as_bytes())?;
    let mut opener = Command::new(OPENER);
    opener.arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut opener = opener.spawn().map_err(|error| Failure::system(error).context(OPENER))?;
    thread::spawn(move || opener.wait());
    Ok(())
}

impl Source for Facts {
    async fn answer(&self, topic: &str, query: &Query) -> Result<Value> {
        let client = || self.client.as_ref().ok_or_else(not_logged_in);
        match topic {
            "session" => Ok(json!({
                "connected": self.client.is_some(),
                "admin": client().is_ok_and(|client| client.tenant == TenantId::ADMIN),
            })),
            "cluster" => Ok(cluster::status::to_json(&client()?.ask(Status).await?)),
            "tenants" => {
                Ok(client()?.ask(ListTenants).await?.iter().map(tenant::to_json).collect())
            }
            "files" => files::show(client()?, query).await,
            "jobs" => jobs::list(client()?).await,
            "job" => jobs::show(client()?, query).await,
            "runs" => Ok(self.runs.list().iter().map(jobs::run_to_json).collect()),
            "run" => jobs::show_run(&self.runs, query),
            _ => Err(Failure::usage(format!("there is nothing on `{topic}`"))),
        }
    }
}
