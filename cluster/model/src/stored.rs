//! The wrapping of all that a cluster keeps on disk:
//! the line `mr NAME VERSION`, the value in postcard, and the BLAKE3 hash of both.

use mr_plan::{Failure, Result};
use serde::{Serialize, de::DeserializeOwned};

/// Postcard cannot tell one layout from another, so any change to a type needs a new version.
pub trait Stored: Serialize + DeserializeOwned {
    const NAME: &str;
    const VERSION: u32;

    fn seal(&self) -> Vec<u8> {
        let mut bytes = format!("mr {} {}\n", Self::NAME, Self::VERSION).into_bytes();
        postcard::to_extend(self, &mut bytes).expect("stored types are plain data");
        bytes.extend(blake3::hash(&bytes).as_bytes());
        bytes
    }

    fn unseal(bytes: &[u8]) -> Result<Self> {
        let name = Self::NAME;
        let (version, rest) = header(bytes, name)
            .ok_or_else(|| Failure::job(format!("this is no {name} of mr, or it is damaged")))?;
        if version > Self::VERSION {
            let known = Self::VERSION;
            return Err(Failure::job(format!(
                "this {name} has format {version}, and this mr reads up to {known}"
            ))
            .hint("upgrade mr"));
        }
        let is_intact = |(_, hash): &(&[u8], &[u8; blake3::OUT_LEN])| {
            blake3::hash(&bytes[..bytes.len() - hash.len()]) == **hash
        };
        (rest.split_last_chunk().filter(is_intact))
            .and_then(|(body, _)| postcard::from_bytes_exact(body).ok())
            .ok_or_else(|| Failure::job(format!("this {name} is damaged or cut short")))
    }
}

fn header<'a>(bytes: &'a [u8], name: &str) -> Option<(u32, &'a [u8])> {
    let rest = bytes.strip_prefix(format!("mr {name} ").as_bytes())?;
    let end = rest.iter().take(10).position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&rest[..end]).ok()?.parse().ok()?, &rest[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Roster;

    #[test]
    fn damage_and_newer_formats_are_refused() {
        let sealed = Roster { version: 7, ..Roster::default() }.seal();
        assert_eq!(Roster::unseal(&sealed).unwrap().version, 7);
        for at in 0..sealed.len() {
            let mut flipped = sealed.clone();
            flipped[at] ^= 1;
            assert!(Roster::unseal(&flipped).is_err() && Roster::unseal(&sealed[..at]).is_err());
        }
        let newer = Roster::unseal(b"mr roster 2\nanything").unwrap_err();
        assert_eq!(newer.message, "this roster has format 2, and this mr reads up to 1");
    }
}
