//! The browser's login: the secret in a link is exchanged for a cookie.
//!
//! Browsers send a cookie to every port of its host, and so to the servers of a machine's other
//! users. This one is bound to a random path, which those cannot guess, and the pages live there.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use mr_http::{Request, Response, StatusCode, header};
use mr_model::random_bytes;

pub struct Gate {
    address: SocketAddr,
    secret: String,
    /// With a slash at each end.
    root: String,
    cookie: String,
}

impl Gate {
    pub fn new(address: SocketAddr) -> Self {
        let (root, cookie) = (format!("/{}/", random::<8>()), format!("mr={}", random::<16>()));
        Self { address, secret: random::<16>(), root, cookie }
    }

    pub fn link(&self) -> String {
        let host = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            host => host,
        };
        format!("http://{}/?secret={}", SocketAddr::new(host, self.address.port()), self.secret)
    }

    /// The path below the root if the visitor has logged in, or else what to answer.
    pub fn admit<'a>(&self, request: &'a Request, secret: &str) -> Result<&'a str, Box<Response>> {
        let values = |name| request.headers.get_all(name).into_iter().flat_map(|v| v.to_str());
        if !values(header::HOST).next().is_some_and(|host| self.is_own(host)) {
            let advice = "this dashboard answers only to its address and to localhost";
            return Err(Response::line(StatusCode::FORBIDDEN, advice).into());
        }
        if is_same(secret, &self.secret) {
            // Lax, since the link may be followed from a file. Nothing here changes anything.
            let cookie = format!("{}; Path={}; HttpOnly; SameSite=Lax", self.cookie, self.root);
            return Err(Response::line(StatusCode::SEE_OTHER, "logged in")
                .with(header::SET_COOKIE, &cookie)
                .with(header::LOCATION, &self.root)
                .into());
        }
        let has_cookie = values(header::COOKIE)
            .flat_map(|cookies| cookies.split(';'))
            .any(|cookie| is_same(cookie.trim(), &self.cookie));
        let path = has_cookie.then(|| request.uri.path().strip_prefix(&self.root)).flatten();
        let advice = "to log in, open the link that `mr ui` has printed";
        path.ok_or_else(|| Response::line(StatusCode::FORBIDDEN, advice).into())
    }

    /// Any other name may be one that a web site has pointed here. A tunnel may change the port.
    fn is_own(&self, host: &str) -> bool {
        let has_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
        let name = host.rsplit_once(':').filter(has_port).map_or(host, |(name, _)| name);
        let own = self.address.ip();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address == own || own.is_unspecified(),
            Err(_) => name.eq_ignore_ascii_case("localhost"),
        }
    }
}

fn random<const BYTES: usize>() -> String {
    random_bytes::<BYTES>().map(|byte| format!("{byte:02x}")).concat()
}

/// Takes the same time wherever they differ.
fn is_same(given: &str, secret: &str) -> bool {
    blake3::hash(given.as_bytes()) == blake3::hash(secret.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_hosts_are_answered() {
        let answers = |address: &str, host| Gate::new(address.parse().unwrap()).is_own(host);
        assert!(answers("127.0.0.1:80", "127.0.0.1") && answers("127.0.0.1:80", "LOCALHOST:9"));
        assert!(answers("[::1]:80", "[::1]") && answers("[::1]:80", "[::1]:80"));
        assert!(answers("0.0.0.0:80", "192.0.2.1:80") && !answers("127.0.0.1:80", "192.0.2.1:80"));
        for host in ["", "a.test", "localhost.a.test", "127.0.0.1.a.test:80", "localhost:a.test"] {
            assert!(!answers("127.0.0.1:80", host) && !answers("0.0.0.0:80", host), "{host}");
        }
    }
}
