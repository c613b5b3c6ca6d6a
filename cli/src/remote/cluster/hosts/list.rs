//! The file of hosts.

use std::{
    fs,
    net::{IpAddr, ToSocketAddrs},
    path::Path,
};

use mr_model::NodeId;
use mr_plan::{Context, Failure, Result};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Host {
    /// A name or an address, with nothing that a shell or ssh would act on.
    pub name: String,
    pub rack: Option<String>,
    pub user: Option<String>,
    /// Once it has joined.
    pub node: Option<NodeId>,
}

pub fn read(path: &Path, user: Option<&str>) -> Result<Vec<Host>> {
    if let Some(user) = user.filter(|user| !is_plain(user, "._-@")) {
        return Err(Failure::usage(format!("{user:?} is not a user's name")).hint("check --user"));
    }
    let read = || parse(&fs::read_to_string(path)?, user);
    read().context(|| format!("cannot read {}", path.display()))
}

impl Host {
    /// As this machine knows it. A host often takes its own name for loopback.
    pub fn address(&self) -> Result<IpAddr> {
        let found = (&*self.name, 0).to_socket_addrs().into_iter().flatten();
        found.map(|address| address.ip()).min_by_key(IpAddr::is_ipv6).ok_or_else(|| {
            Failure::job("this name has no address")
                .hint("give a name from DNS, or an address, rather than an alias of ssh's")
        })
    }
}

fn parse(text: &str, user: Option<&str>) -> Result<Vec<Host>> {
    let mut hosts = Vec::<Host>::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let wrong = |problem| {
            Failure::usage(format!("line {number} {problem}"))
                .hint("a line is a host's name or address, and perhaps its rack; the user goes in --user, and ssh's port in ~/.ssh/config")
        };
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let Some(name) = words.next() else { continue };
        let rack = words.next().map(String::from);
        if !(is_plain(name, "._-") || name.parse::<IpAddr>().is_ok()) || words.next().is_some() {
            return Err(wrong("is not a host"));
        } else if hosts.iter().any(|host| host.name.eq_ignore_ascii_case(name)) {
            return Err(wrong("repeats a host"));
        }
        hosts.push(Host {
            name: name.to_lowercase(),
            rack,
            user: user.map(String::from),
            node: None,
        });
    }
    if hosts.is_empty() {
        Err(Failure::usage("it names no host").hint("write one address a line"))
    } else {
        Ok(hosts)
    }
}

fn is_plain(word: &str, signs: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_line_is_a_host_and_its_rack() {
        let hosts =
            parse("\u{feff}# ours\r\n\r\n Alpha.example  east # old\r\nfd00::2\r\n", None).unwrap();
        let read: Vec<_> = hosts.iter().map(|host| (&*host.name, host.rack.as_deref())).collect();
        assert_eq!(read, [("alpha.example", Some("east")), ("fd00::2", None)]);
    }

    #[test]
    fn a_host_cannot_be_a_command_or_an_option() {
        for text in
            ["", "-oProxyCommand=x", "a;b", "$(a)", "a'", "..", "ada@a", "a:22", "a b c", "a\nA"]
        {
            assert!(parse(text, None).is_err(), "{text:?}");
        }
    }
}
