use std::{fmt, str::FromStr};

use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::limits;

/// A place in a tenant's namespace, or below some folder of it.
///
/// However it was made, decoding included, it holds only plain names. Joining it to a local
/// folder therefore never leaves that folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct StorePath(String);

impl StorePath {
    pub const SCHEME: &str = "mr:";
    /// The folder where a tenant sees what the admin shares with it.
    pub const SHARED: &str = "shared";

    /// Its names between slashes. The root is empty.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_shared(&self) -> bool {
        self.names().next() == Some(Self::SHARED)
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator('/')
    }

    /// The folder that holds it, and its name there.
    pub fn split(&self) -> Option<(Self, &str)> {
        let (parent, name) = self.0.rsplit_once('/').unwrap_or(("", &self.0));
        (!self.is_root()).then(|| (Self(parent.into()), name))
    }

    pub fn name(&self) -> Option<&str> {
        self.names().next_back()
    }

    pub fn join(&self, below: &str) -> Result<Self> {
        match self.is_root() || below.is_empty() {
            true => format!("{}{below}", self.0).try_into(),
            false => format!("{}/{below}", self.0).try_into(),
        }
    }

    pub fn not_found(&self) -> Failure {
        Failure::job(format!("{self} does not exist")).hint("`mr fs ls` shows what does")
    }

    /// The rest of it, if it is `folder` or lies inside.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        match self.0.strip_prefix(&folder.0)? {
            rest if rest.is_empty() || folder.is_root() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }
}

impl TryFrom<String> for StorePath {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self> {
        let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains('\0');
        let problem = if text.len() > limits::PATH_BYTES {
            format!("a path may have {} bytes", limits::PATH_BYTES)
        } else if text.split('/').count() > limits::PATH_DEPTH {
            format!("a path may be {} names deep", limits::PATH_DEPTH)
        } else if text.split('/').any(|name| name.len() > limits::NAME_BYTES) {
            format!("a name may have {} bytes", limits::NAME_BYTES)
        } else if !text.is_empty() && !text.split('/').all(is_plain) {
            "a name cannot be empty, `.` or `..`, or hold a zero byte".into()
        } else {
            return Ok(Self(text));
        };
        let start: String = text.chars().take(200).collect();
        Err(Failure::usage(format!("`{start}` is no path in a cluster: {problem}")))
    }
}

/// As people type it: the scheme is optional, and slashes may repeat.
impl FromStr for StorePath {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((scheme, _)) = url_scheme(text) {
            return Err(Failure::usage(format!("{scheme}:// is not in the cluster"))
                .hint("give a path that starts with mr:/"));
        }
        let names = text.trim_prefix(Self::SCHEME).split('/');
        names.filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/").try_into()
    }
}

impl fmt::Display for StorePath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", Self::SCHEME, self.0)
    }
}

/// What stands before and after the `://` of a path that lies neither here nor in the cluster.
pub fn url_scheme(text: &str) -> Option<(&str, &str)> {
    let is_scheme = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.split_once("://").filter(|(name, _)| is_scheme(name) && !matches!(*name, "" | "mr"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_paths_are_tidied() {
        for typed in ["mr:/a/b", "/a/b/", "a/b", "mr://a/./b"] {
            assert_eq!(typed.parse::<StorePath>().unwrap().to_string(), "mr:/a/b");
        }
        assert!("mr:/".parse::<StorePath>().unwrap().is_root());
    }

    #[test]
    fn a_name_that_would_escape_a_folder_does_not_decode() {
        let (long, deep) = ("x".repeat(256), ["x"; 129].join("/"));
        for text in ["..", "a/../../b", "/etc/x", "a//b", "a/", ".", "a\0", &long, &deep] {
            let bytes = postcard::to_vec(text).unwrap();
            assert!(postcard::from_bytes_exact::<StorePath>(&bytes).is_err(), "{text}");
        }
    }

    #[test]
    fn below_goes_by_whole_names() {
        let path = |text: &str| text.parse::<StorePath>().unwrap();
        assert_eq!(path("a/b/c").below(&path("a")), Some("b/c"));
        assert_eq!(path("a/b").below(&path("")), Some("a/b"));
        assert_eq!(path("a").below(&path("a")), Some(""));
        assert_eq!(path("ab").below(&path("a")), None);
    }
}
