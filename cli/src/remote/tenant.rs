//! `mr tenant`

use std::num::NonZero;

use clap::{Args, Subcommand};
use mr_client::Client;
use mr_model::{Amounts, Quota, StorePath, TenantChange, Terms, random_id};
use mr_net::protocol::{Audit, ChangeTenant, Deed, ListTenants, TenantStatus};
use mr_plan::{Failure, Result};
use serde_json::{Map, Value, json};

use super::Remote;
use crate::show::{self, confirm, listing, report, time};

#[derive(Subcommand)]
pub enum TenantCommand {
    /// Add a tenant, and print its login token
    #[command(after_help = "Example:\n  mr tenant add ada --storage 100GB --weight 2 > ada.token")]
    Add(TermsArgs),

    /// Show what each tenant uses of its quotas
    #[command(after_help = "Example:\n  mr tenant ls")]
    Ls {
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },

    /// Change a tenant's weight or quotas
    #[command(after_help = "Example:\n  mr tenant set ada --slots 8 --cpu-time unlimited")]
    Set(TermsArgs),

    /// Void a tenant's tokens, cut its connections and cancel its jobs; its files stay
    #[command(
        after_help = "Example:\n  mr tenant revoke ada\n  mr tenant revoke admin > admin.token    # replaces the admin's token"
    )]
    Revoke { name: String },

    /// Print a new token for a tenant, which also lets a revoked one back in
    #[command(after_help = "Example:\n  mr tenant token ada > ada.token")]
    Token { name: String },

    /// Delete a tenant with its files and jobs
    #[command(after_help = "Example:\n  mr tenant rm ada")]
    Rm {
        name: String,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },

    /// Let a tenant read one of the admin's folders, under mr:/shared
    #[command(
        after_help = "Example:\n  mr tenant share ada mr:/data/census    # ada reads mr:/shared/census"
    )]
    Share { name: String, path: StorePath },

    /// Stop sharing a folder with a tenant
    #[command(after_help = "Example:\n  mr tenant unshare ada mr:/data/census")]
    Unshare { name: String, path: StorePath },

    /// Show who did what
    #[command(after_help = "Example:\n  mr tenant audit ada --last 20")]
    Audit {
        /// Only this tenant's deeds
        name: Option<String>,
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = 100)]
        last: usize,
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct TermsArgs {
    name: String,
    /// Its part of a busy cluster, against the others' weights [at first: 1]
    #[arg(long, value_name = "N")]
    weight: Option<NonZero<u32>>,
    /// Stored bytes, with every copy counted; any quota may be `unlimited` [at first: 1TiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    storage: Option<u64>,
    /// Files, folders and further blocks [at first: 1000000]
    #[arg(long, value_name = "N", value_parser = number)]
    files: Option<u64>,
    /// Temporary files on one node [at first: 200GiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    scratch: Option<u64>,
    /// Memory of all its running tasks [at first: 16TiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,
    /// Tasks at once [at first: 10000]
    #[arg(long, value_name = "N", value_parser = number)]
    slots: Option<u64>,
    /// Jobs that are queued or running [at first: 100]
    #[arg(long, value_name = "N", value_parser = number)]
    jobs: Option<u64>,
    /// Time that its tasks hold slots, in one day [at first: 10000h]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    cpu_time: Option<u64>,
    /// Requests to one node in a second [at first: 5000]
    #[arg(long, value_name = "N", value_parser = number)]
    requests: Option<u64>,
}

pub fn run(command: TenantCommand) -> Result<()> {
    let (name, change) = match command {
        TenantCommand::Ls { json } => return Remote::run(async |client| list(client, json).await),
        TenantCommand::Audit { name, last, json } => {
            return audit(
                &Remote::run(async |client| client.ask(Audit { tenant: name, count: last }).await)?,
                json,
            );
        }
        TenantCommand::Add(args) => {
            (args.name.clone(), TenantChange::Add(random_id(), args.terms()))
        }
        TenantCommand::Set(args) if args.terms() == Terms::default() => {
            return Err(Failure::usage("there is nothing to set")
                .hint("`mr tenant set --help` lists the quotas"));
        }
        TenantCommand::Set(args) => (args.name.clone(), TenantChange::Set(args.terms())),
        TenantCommand::Revoke { name } => (name, TenantChange::Revoke),
        TenantCommand::Token { name } => (name, TenantChange::Restore),
        TenantCommand::Rm { name, yes } => {
            confirm(&format!("Delete tenant {name} and all its files?"), yes)?;
            (name, TenantChange::Delete)
        }
        TenantCommand::Share { name, path } => (name, TenantChange::Share(path)),
        TenantCommand::Unshare { name, path } => (name, TenantChange::Unshare(path)),
    };
    let (remote, is_revocation) = (Remote::connect()?, change == TenantChange::Revoke);
    let request = ChangeTenant { id: random_id(), name, change };
    let token = remote.client.wait(remote.client.ask(request))?;
    // The admin has voided the very token that is saved.
    if let (true, Some(token), Some((login, _))) = (is_revocation, &token, &remote.saved) {
        login.write(token)?;
    }
    token.as_ref().map_or(Ok(()), show::token)
}

/// A quota that is unlimited is `null`.
pub fn to_json(TenantStatus { account, used, shares }: &TenantStatus) -> Value {
    let by_name = |amounts: &Amounts| -> Map<_, _> {
        let amount =
            |quota: Quota| Some(amounts[quota]).filter(|&amount| amount != Quota::UNLIMITED);
        Quota::ALL
            .map(|quota| (quota.name().replace('-', "_"), json!(amount(quota))))
            .into_iter()
            .collect()
    };
    json!({
        "name": account.name,
        "weight": account.weight,
        "revoked": account.is_revoked,
        "used": by_name(used),
        "quotas": by_name(&account.quotas),
        "shares": Vec::from_iter(shares.iter().map(StorePath::to_string)),
    })
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let tenants = client.ask(ListTenants).await?;
    let describe = |TenantStatus { account, used, shares }: &TenantStatus| {
        let revoked = if account.is_revoked { ", revoked" } else { "" };
        let quota = |quota: Quota| {
            vec![
                quota.to_string(),
                quota.show(used[quota]),
                format!("of {}", quota.show(account.quotas[quota])),
            ]
        };
        let share = |path: &StorePath| format!("  reads {}\n", show::line(path.to_string()));
        let (quotas, shares) = (
            show::table(Quota::ALL.into_iter().map(quota)),
            String::from_iter(shares.iter().map(share)),
        );
        format!(
            "{} (weight {}{revoked})\n{quotas}{shares}",
            show::line(&account.name),
            account.weight
        )
    };
    report(json, &json!({ "tenants": Vec::from_iter(tenants.iter().map(to_json)) }), || {
        tenants.iter().map(describe).collect()
    })
}

fn audit(deeds: &[Deed], json: bool) -> Result<()> {
    let entry =
        |deed: &Deed| json!({ "time": time(deed.time), "tenant": deed.tenant, "deed": deed.deed });
    let row = |deed: &Deed| vec![time(deed.time), deed.tenant.clone(), deed.deed.clone()];
    report(json, &json!({ "audit": Vec::from_iter(deeds.iter().map(entry)) }), || {
        listing("TIME,TENANT,DEED", deeds.iter().map(row))
    })
}

impl TermsArgs {
    fn terms(&self) -> Terms {
        let Self {
            weight, storage, files, scratch, memory, slots, jobs, cpu_time, requests, ..
        } = *self;
        let amounts = [storage, files, scratch, memory, slots, jobs, cpu_time, requests];
        let quotas = Quota::ALL
            .into_iter()
            .zip(amounts)
            .filter_map(|(quota, amount)| Some((quota, amount?)));
        Terms { weight, quotas: quotas.collect() }
    }
}

fn amount(text: &str, parse: impl FnOnce(&str) -> Result<u64>) -> Result<u64> {
    match text {
        "0" => Ok(0),
        _ if text.eq_ignore_ascii_case("unlimited") => Ok(Quota::UNLIMITED),
        _ => parse(text),
    }
}

fn size(text: &str) -> Result<u64> {
    amount(text, mr_plan::parse_size)
}

fn number(text: &str) -> Result<u64> {
    amount(text, |text| text.parse().map_err(Failure::usage))
}

fn seconds(text: &str) -> Result<u64> {
    amount(text, |text| Ok(humantime::parse_duration(text).map_err(Failure::usage)?.as_secs()))
}
