use std::{ffi::OsStr, fmt, sync::Arc};

use mr_model::url_scheme;
use mr_plan::{Failure, Result};
use object_store::path::Path;

/// `s3://BUCKET/KEY`. The key is taken as it is typed, with no percent escapes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub(crate) bucket: Arc<str>,
    pub(crate) key: Path,
}

impl Address {
    /// `None` for a path here or in the cluster. Hadoop's `s3a://` means the same.
    pub fn parse(path: impl AsRef<OsStr>) -> Result<Option<Self>> {
        let text = path.as_ref().to_string_lossy();
        let Some((scheme, rest)) = url_scheme(&text) else { return Ok(None) };
        if !["s3", "s3a"].contains(&scheme) {
            return Err(Failure::usage(format!("mr cannot reach {scheme}:// paths"))
                .hint("give a path on this machine, mr:/PATH or s3://BUCKET/KEY"));
        }
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        // The name goes into a URL as it is.
        let is_name = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
            && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        match Path::parse(key) {
            Ok(key) if is_name && path.as_ref().to_str().is_some() => {
                Ok(Some(Self { bucket: bucket.into(), key }))
            }
            _ => Err(Failure::usage(format!("{text} is not a path in a bucket"))
                .hint("write s3://BUCKET/KEY, with no `//`, `.` or `..` in the key")),
        }
    }

    /// `relative` may have several parts.
    pub fn join(&self, relative: &str) -> Result<Self> {
        let key = Path::parse(format!("{}/{relative}", self.key)).map_err(|_| {
            Failure::job(format!("a bucket cannot hold the name {relative:?}")).hint("rename it")
        })?;
        Ok(Self { key, ..self.clone() })
    }

    /// The last part of the key. A whole bucket has none.
    pub fn name(&self) -> Option<&str> {
        self.key.filename()
    }

    /// Only the first parts of the key.
    pub(crate) fn cut_to(&self, parts: usize) -> Self {
        Self { key: self.key.parts().take(parts).collect(), bucket: self.bucket.clone() }
    }

    /// Its path below `folder`, which is empty if the two are the same.
    pub fn within(&self, folder: &Self) -> Option<&str> {
        let rest = self
            .key
            .as_ref()
            .strip_prefix(folder.key.as_ref())
            .filter(|_| self.bucket == folder.bucket)?;
        if rest.is_empty() || folder.key.is_root() { Some(rest) } else { rest.strip_prefix('/') }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "s3://{}/{}", self.bucket, self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        Address::parse(text).unwrap().unwrap()
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        let file = address("s3://b/day=1/t 9%20");
        assert_eq!(file.within(&address("s3a://b/day=1/")), Some("t 9%20"));
        assert_eq!(file.within(&address("s3://b")), Some("day=1/t 9%20"));
        assert_eq!(file.within(&file), Some(""));
        assert_eq!(file.within(&address("s3://b/day")), None);
        assert_eq!(file.within(&address("s3://c/day=1")), None);
        assert_eq!(address("s3://b").join("day=1/t 9%20").unwrap(), file);
    }

    #[test]
    fn a_name_cannot_steer_the_request() {
        for text in
            ["s3://", "s3://../k", "s3://b?x/k", "s3://u@b/k", "s3://b/a/../k", "s3://b/a//k"]
        {
            assert!(Address::parse(text).is_err(), "{text}");
        }
        assert_eq!(Address::parse("./s3://b").unwrap(), None);
    }
}
