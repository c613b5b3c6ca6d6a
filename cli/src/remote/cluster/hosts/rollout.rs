//! Brings the hosts from whatever state they are in to one running cluster.

use std::{collections::HashMap, net::IpAddr, time::Duration};

use mr_client::Client;
use mr_model::Liveness;
use mr_net::{
    Credentials,
    protocol::{ClusterStatus, Invite, Status},
};
use mr_plan::{Failure, Result};

use super::{
    super::{
        daemon::Started,
        status::{self, has_its_voters},
    },
    HostCluster,
    agent::{Order, Setup, State},
    all, is_admin,
    list::Host,
    ssh::{Binary, on_each},
};
use crate::{remote::Remote, show};

const INVITATION_LIFE: Duration = Duration::from_hours(1);

struct Rollout {
    binary: Binary,
    /// Of the hosts that have answered, by name: what each should be, and what it is.
    hosts: HashMap<String, (Setup, State)>,
}

impl HostCluster {
    /// Hosts that do not answer keep no others from starting, but nothing is stopped meanwhile.
    pub(super) fn roll_out(&mut self) -> Result<()> {
        let (binary, config) = (Binary::own()?, &self.known.config);
        let reports = on_each(&self.known.hosts, |host| {
            let (address, rack) = (host.address()?, host.rack.clone());
            let setup =
                Setup { binary: binary.name.clone(), address, rack, config: config.clone() };
            Ok((host.name.clone(), (setup, host.obey(&binary, &Order::Report)?)))
        });
        let (answers, silent): (Vec<_>, Vec<_>) = reports.into_iter().partition(Result::is_ok);
        let mut rollout = Rollout { binary, hosts: answers.into_iter().flatten().collect() };
        rollout.check_addresses()?;
        let silent = all(silent).map(drop);

        // So that `down` and `destroy` know them, whatever happens from here on.
        self.save()?;
        let started = if silent.is_ok() || self.known.admin_token.is_some() {
            self.start(&mut rollout)
        } else {
            return silent;
        };
        for host in &mut self.known.hosts {
            let member = rollout.hosts.get(&host.name).and_then(|(_, state)| state.member);
            host.node = member.map(|(_, contact)| contact.id).or(host.node);
        }
        let remote = silent.and(started)?;

        let status = rollout.settle(&remote.client)?;
        let mut outdated = rollout.among(&self.known.hosts, |wanted, state| {
            state.running.as_ref().is_some_and(|(_, setup)| setup != wanted)
        });
        // The leader goes last, which saves elections.
        outdated.sort_by_key(|host| host.node == Some(status.leader));
        let upgrade = |_, host| {
            rollout.start(&[host], "upgraded", None)?;
            rollout.settle(&remote.client)
        };
        show::to_stderr(&status::text(&outdated.into_iter().try_fold(status, upgrade)?));
        Ok(())
    }

    /// Starts those that do not run, and logs in.
    fn start(&mut self, rollout: &mut Rollout) -> Result<Remote> {
        let hosts = self.known.hosts.clone();
        if self.known.admin_token.is_none()
            && rollout.hosts.values().all(|(_, state)| state.member.is_none())
        {
            rollout.start(&[&hosts[0]], "created the cluster on", None)?;
        }
        let token = self.settle_token(rollout)?;
        let stopped =
            rollout.among(&hosts, |_, state| state.member.is_some() && state.running.is_none());
        rollout.start(&stopped, "started", None)?;
        self.login.replace(&token)?;

        let (remote, new) =
            (Remote::with(&token)?, rollout.among(&hosts, |_, state| state.member.is_none()));
        if !new.is_empty() {
            let invitation =
                remote.client.wait(remote.client.ask(Invite { life: INVITATION_LIFE }))?;
            rollout.start(&new, "added", Some(invitation.to_token()))?;
        }
        Ok(remote)
    }

    /// The admin's newest token, with the nodes as they know each other now.
    fn settle_token(&mut self, rollout: &Rollout) -> Result<Credentials> {
        let founders = || rollout.hosts.values().find_map(|(_, state)| state.admin_token.clone());
        self.known.admin_token = self.known.admin_token.take().or_else(founders);
        let known = self.admin_token()?;
        let left_by_leaders = (rollout.hosts.values())
            .filter_map(|(_, state)| state.admin_token.as_ref()?.parse::<Credentials>().ok())
            .filter(|token| Some(token.cluster()) == known.as_ref().map(Credentials::cluster));
        let all = left_by_leaders.chain(known.clone()).chain(self.own_login()?.filter(is_admin));
        let mut token = all.max_by_key(Credentials::login).ok_or_else(|| {
            Failure::job("these hosts are in a cluster that was started elsewhere")
                .hint("add the host that created it")
        })?;
        token.contacts.clear();
        for (name, (_, State { member, .. })) in &rollout.hosts {
            if member.is_some_and(|(cluster, _)| cluster != token.cluster()) {
                return Err(Failure::job(format!("{name} belongs to another cluster"))
                    .hint("take it out of the file"));
            }
            token.contacts.extend(member.map(|(_, contact)| contact));
        }
        if token.contacts.is_empty() {
            return Err(Failure::job("none of the cluster's nodes is left on these hosts")
                .hint("`mr cluster destroy` forgets the cluster"));
        }
        self.known.admin_token = Some(token.to_token());
        self.save().map(|()| token)
    }
}

impl Rollout {
    fn check_addresses(&self) -> Result<()> {
        let mut seen = HashMap::<IpAddr, &str>::new();
        let is_any_remote = self.hosts.values().any(|(setup, _)| !setup.address.is_loopback());
        for (name, (Setup { address, .. }, _)) in &self.hosts {
            if let Some(other) = seen.insert(*address, name) {
                return Err(Failure::usage(format!("{name} and {other} are both {address}"))
                    .hint("keep one"));
            } else if address.is_loopback() && is_any_remote {
                return Err(Failure::usage(format!(
                    "{name} is {address}, which other hosts cannot reach"
                ))
                .hint("give its address on the network"));
            }
        }
        Ok(())
    }

    fn among<'a>(
        &self,
        hosts: &'a [Host],
        which: impl Fn(&Setup, &State) -> bool,
    ) -> Vec<&'a Host> {
        hosts
            .iter()
            .filter(|host| {
                self.hosts.get(&host.name).is_some_and(|(setup, state)| which(setup, state))
            })
            .collect()
    }

    fn start(&mut self, hosts: &[&Host], verb: &str, invitation: Option<String>) -> Result<()> {
        let results = on_each(hosts.iter().copied(), |host| {
            let (setup, invitation) = (self.hosts[&host.name].0.clone(), invitation.clone());
            let state = host.obey(&self.binary, &Order::Start { setup, invitation })?;
            show::to_stderr(&format!("{verb} {}\n", host.name));
            Ok(state)
        });
        let note = |(host, result): (&&Host, Result<State>)| {
            result.map(|state| self.hosts.get_mut(&host.name).expect("it has answered").1 = state)
        };
        all(hosts.iter().zip(results).map(note).collect()).map(drop)
    }

    /// Waits until the leader has heard from every host's process, so that any one may now stop.
    fn settle(&self, client: &Client) -> Result<ClusterStatus> {
        let is_heard = |status: &ClusterStatus, State { member, running, .. }: &State| {
            let own =
                member.map(|(_, contact)| contact.id).zip(running.as_ref().map(|(pid, _)| *pid));
            status.nodes.iter().any(|node| {
                node.liveness == Liveness::Live && node.pid.map(|pid| (node.id, pid)) == own
            })
        };
        let settled = Started::default().wait_for("the nodes to report", || {
            let status = client.wait(client.ask(Status))?;
            let is_whole = self.hosts.values().all(|(_, state)| is_heard(&status, state));
            Ok((is_whole && has_its_voters(&status) && !status.health.is_waiting_for_reports)
                .then_some(status))
        });
        settled.map_err(|failure| failure.hint("the hosts and this machine have to reach each other on UDP ports 7470 and 7471; each host's folder has its log"))
    }
}
