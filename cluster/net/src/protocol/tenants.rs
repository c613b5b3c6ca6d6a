//! Tenants. All of these go to the leader, which shows the admin everyone and others themselves.

use mr_model::{Account, Amounts, RequestId, StorePath, TenantChange, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListTenants;

#[derive(Debug, Serialize, Deserialize)]
pub struct TenantStatus {
    pub account: Account,
    pub used: Amounts,
    pub shares: Vec<StorePath>,
}

/// The latest `count` entries, the oldest first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Audit {
    pub tenant: Option<String>,
    pub count: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Deed {
    pub time: Timestamp,
    pub tenant: String,
    pub deed: String,
}

/// Adding, restoring, and revoking the admin are answered with a token.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChangeTenant {
    pub id: RequestId,
    pub name: String,
    pub change: TenantChange,
}
