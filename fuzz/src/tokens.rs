//! Login tokens and invitations, without the base64 and the hash that they are wrapped in.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use mr_model::{NodeId, Stored, TenantId};
use mr_net::{Authority, Credentials, Role};

pub fn samples() -> Vec<Vec<u8>> {
    let authority = Authority::create().unwrap();
    let sample = |role| {
        let mut sealed = authority.credentials(role, Authority::LIFE, Vec::new()).unwrap().seal();
        sealed.truncate(sealed.len() - blake3::OUT_LEN);
        sealed
    };
    [Role::Invited(1), Role::Node(NodeId(3)), Role::Tenant(TenantId::ADMIN, 1)].map(sample).into()
}

pub fn accepts(data: &[u8]) -> bool {
    let _ = String::from_utf8_lossy(data).parse::<Credentials>();
    let token = BASE64_URL_SAFE_NO_PAD.encode([data, blake3::hash(data).as_bytes()].concat());
    let Ok(credentials) = token.parse::<Credentials>() else { return false };
    assert_eq!(credentials.to_token().parse::<Credentials>().unwrap().seal(), credentials.seal());
    credentials.identity().map(|identity| (identity.has_expired(), identity.should_renew())).is_ok()
}
