use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $format:literal) => {
        $(#[$doc])*
        #[derive(
            Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        pub struct $name(pub u64);

        impl From<u64> for $name {
            fn from(number: u64) -> Self {
                Self(number)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, $format, self.0)
            }
        }
    };
}

id!(ClusterId, "{:016x}");
id!(
    /// Counted from 1, and never given out twice.
    NodeId,
    "{}"
);
id!(TenantId, "{:016x}");
id!(LeaseId, "{:016x}");
id!(
    /// The number of the lease under which its files were sent.
    JobId,
    "{:016x}"
);
id!(
    /// Lets the catalog tell a request that is sent again from a new one.
    RequestId,
    "{:016x}"
);

impl TenantId {
    pub const ADMIN: Self = Self(0);
}

pub fn random_id<T: From<u64>>() -> T {
    u64::from_le_bytes(random_bytes()).into()
}

/// Fit for keys.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    bytes
}
