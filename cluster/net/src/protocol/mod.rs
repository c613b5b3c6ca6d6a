//! Every request, who may make it, and what comes back.
//!
//! Clients ask the leader about names and places, and move blocks to and from any node.
//! Nodes report to the leader, and get its orders in the answer. A request is the first message of
//! a stream, and each reply is an [`Answer`](crate::Answer).
//!
//! Postcard knows a case by its number, so a new request goes at the end of the table.

mod blocks;
mod files;
mod jobs;
mod members;
mod tenants;

use bytes::Bytes;
use mr_model::{JobId, JobRecord, Layout, Listed, StoredFile, TenantId};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use self::{blocks::*, files::*, jobs::*, members::*, tenants::*};
use crate::Role;

/// Agreed on in the TLS handshake. Any change to a message needs a new one.
pub const VERSION: &str = "mr/1";
/// Closes a connection for a reason that its user should read.
pub(crate) const TURNED_AWAY: u8 = 1;

pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Anyone,
    Invited,
    Node,
    /// A node, or a tenant for what is its own.
    NodeOrTenant,
    Tenant,
    Admin,
}

impl Access {
    pub fn admits(self, role: Role) -> bool {
        match (self, role) {
            (Self::Admin, Role::Tenant(tenant, _)) => tenant == TenantId::ADMIN,
            (Self::Anyone, _)
            | (Self::Invited, Role::Invited(_))
            | (Self::Node | Self::NodeOrTenant, Role::Node(_))
            | (Self::Tenant | Self::NodeOrTenant, Role::Tenant(..)) => true,
            _ => false,
        }
    }

    pub fn rule(self) -> &'static str {
        match self {
            Self::Anyone | Self::NodeOrTenant | Self::Tenant => "this takes a login",
            Self::Invited => "this takes an invitation",
            Self::Node => "only nodes may do this",
            Self::Admin => "only the cluster's admin may do this",
        }
    }
}

macro_rules! requests {
    ($($access:ident: $name:ident -> $reply:ty,)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Request {
            $($name($name),)*
        }

        impl Request {
            pub const NAMES: &[&str] = &[$(stringify!($name),)*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub fn access(&self) -> Access {
                match self {
                    $(Self::$name(_) => Access::$access,)*
                }
            }
        }

        $(
            impl Call for $name {
                type Reply = $reply;
            }

            impl From<$name> for Request {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }
        )*
    };
}

requests! {
    Anyone: WhoLeads -> Whereabouts,
    Invited: Join -> Joined,
    NodeOrTenant: Renew -> Vec<u8>,

    Node: Raft -> Bytes,
    Node: Heartbeat -> Instructions,
    Node: Announce -> (),
    Node: Describe -> (),

    Admin: Status -> ClusterStatus,
    Admin: Invite -> crate::Credentials,
    Admin: RemoveNode -> Option<u64>,
    Admin: Backup -> Bytes,

    Tenant: GetDefaults -> Layout,
    Tenant: Apply -> (),
    Tenant: KeepLease -> (),
    Tenant: List -> Option<Vec<Listed>>,

    NodeOrTenant: Place -> Vec<Placement>,
    NodeOrTenant: Locate -> Vec<Location>,
    NodeOrTenant: Write -> Vec<bool>,
    NodeOrTenant: Read -> Vec<bool>,
    NodeOrTenant: Check -> Vec<bool>,

    Tenant: SubmitJob -> (),
    Tenant: ListJobs -> Vec<(JobId, JobRecord)>,
    Tenant: WatchJob -> JobView,
    Tenant: CancelJob -> (),
    Tenant: RemoveJob -> (),
    NodeOrTenant: JobFiles -> Vec<Option<StoredFile>>,

    Node: RunTask -> TaskNews,
    Node: StageOutput -> (),
    Node: Prefetch -> (),
    Node: Free -> (),
    NodeOrTenant: FetchShuffle -> (),

    Tenant: ListTenants -> Vec<TenantStatus>,
    Tenant: Audit -> Vec<Deed>,
    Admin: ChangeTenant -> Option<crate::Credentials>,
}
