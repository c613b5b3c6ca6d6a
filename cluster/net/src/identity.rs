//! Who is who. A certificate's common name is its holder's role.

use std::{fmt, str::FromStr, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use mr_model::{ClusterId, Contact, NodeId, Secret, Stored, TenantId, Timestamp};
use mr_plan::{Failure, Result};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData, SubjectPublicKeyInfo,
};
use serde::{Deserialize, Serialize};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// May join as a node, and nothing else. With the number of the admin's login that asked.
    Invited(u32),
    Node(NodeId),
    /// With the number of its login, which revoking leaves behind.
    Tenant(TenantId, u32),
}

/// What a certificate says.
#[derive(Debug, Clone)]
pub struct Identity {
    pub role: Role,
    pub public_key: Vec<u8>,
    pub expires: Timestamp,
}

/// Signs certificates. Only voters have it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Authority {
    pub certificate: Vec<u8>,
    key: Secret<Vec<u8>>,
}

/// All that it takes to reach a cluster and be let in. As text it is an invitation or a token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credentials {
    /// The only certificate that its holder trusts.
    pub authority: Vec<u8>,
    pub certificate: Vec<u8>,
    pub key: Secret<Vec<u8>>,
    pub contacts: Vec<Contact>,
}

/// A private key, and its public key.
pub fn new_key() -> (Secret<Vec<u8>>, Vec<u8>) {
    let key = KeyPair::generate_for(&rcgen::PKCS_ED25519).expect("the system has randomness");
    (Secret(key.serialize_der()), key.subject_public_key_info())
}

/// The name that only this node's certificate has.
pub(crate) fn server_name(node: NodeId) -> String {
    format!("node-{node}.mr")
}

impl Authority {
    /// How long nodes' and tenants' certificates last. They renew themselves halfway.
    pub const LIFE: Duration = DAY.saturating_mul(730);

    pub fn create() -> Result<Self> {
        let (key, _) = new_key();
        let mut params = params("mr", DAY * 365 * 200);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let signed = KeyPair::try_from(&*key.0).and_then(|key| params.self_signed(&key));
        Ok(Self { certificate: signed.map_err(Failure::system)?.der().to_vec(), key })
    }

    pub fn cluster(&self) -> ClusterId {
        cluster_of(&self.certificate)
    }

    pub fn certify(&self, role: Role, public_key: &[u8], life: Duration) -> Result<Vec<u8>> {
        let certify = || {
            let mut params = params(&role.to_string(), life);
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
            if let Role::Node(node) = role {
                params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
                params.subject_alt_names =
                    vec![rcgen::SanType::DnsName(server_name(node).try_into()?)];
            }
            let key = KeyPair::try_from(&*self.key.0)?;
            let issuer = Issuer::from_ca_cert_der(&self.certificate[..].into(), key)?;
            params.signed_by(&SubjectPublicKeyInfo::from_der(public_key)?, &issuer)
        };
        certify()
            .map(|certificate| certificate.der().to_vec())
            .map_err(|error| Failure::job(format!("cannot make a certificate: {error}")))
    }

    /// With a new key.
    pub fn credentials(
        &self,
        role: Role,
        life: Duration,
        contacts: Vec<Contact>,
    ) -> Result<Credentials> {
        let (key, public_key) = new_key();
        let certificate = self.certify(role, &public_key, life)?;
        Ok(Credentials { authority: self.certificate.clone(), certificate, key, contacts })
    }
}

fn params(name: &str, life: Duration) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    let now = time::OffsetDateTime::now_utc();
    // Another machine's clock may be behind.
    (params.not_before, params.not_after) = (now - DAY, now + life);
    params
}

fn cluster_of(authority: &[u8]) -> ClusterId {
    ClusterId(u64::from_le_bytes(blake3::hash(authority).as_bytes().as_chunks().0[0]))
}

impl Identity {
    /// Checks no signature: that is the handshake's job.
    pub fn of(certificate: &[u8]) -> Option<Self> {
        let (_, certificate) = x509_parser::parse_x509_certificate(certificate).ok()?;
        let name = certificate.subject().iter_common_name().next()?.as_str().ok()?;
        let role = match name.split_once(' ') {
            Some(("invited", login)) => Role::Invited(login.parse().ok()?),
            Some(("node", id)) => Role::Node(NodeId(id.parse().ok()?)),
            Some(("tenant", rest)) => {
                let (id, login) = rest.split_once(' ')?;
                Role::Tenant(TenantId(u64::from_str_radix(id, 16).ok()?), login.parse().ok()?)
            }
            _ => return None,
        };
        let seconds = certificate.validity().not_after.timestamp().try_into().ok()?;
        let expires = Timestamp::default().plus(Duration::from_secs(seconds));
        Some(Self { role, public_key: certificate.public_key().raw.to_vec(), expires })
    }

    pub fn has_expired(&self) -> bool {
        Timestamp::now() > self.expires
    }

    pub fn should_renew(&self) -> bool {
        self.expires.since(Timestamp::now()) < Authority::LIFE / 2
    }
}

impl Credentials {
    pub fn cluster(&self) -> ClusterId {
        cluster_of(&self.authority)
    }

    pub fn identity(&self) -> Result<Identity> {
        Identity::of(&self.certificate).ok_or_else(|| Failure::job("the certificate is damaged"))
    }

    /// Of two that are one tenant's, that with the higher number is the one that still holds.
    pub fn login(&self) -> Option<u32> {
        if let Role::Tenant(_, login) = self.identity().ok()?.role { Some(login) } else { None }
    }

    pub fn to_token(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.seal())
    }
}

impl Stored for Credentials {
    const NAME: &str = "token";
    const VERSION: u32 = 1;
}

/// Mail and chat break long lines, so white space is ignored.
impl FromStr for Credentials {
    type Err = Failure;

    fn from_str(token: &str) -> Result<Self> {
        let token: String = token.split_whitespace().collect();
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).unwrap_or_default();
        Self::unseal(&bytes).map_err(|mut failure| {
            failure.hint.get_or_insert_with(|| "copy all of it, and nothing else".into());
            failure
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invited(login) => write!(f, "invited {login}"),
            Self::Node(node) => write!(f, "node {node}"),
            Self::Tenant(tenant, login) => write!(f, "tenant {tenant} {login}"),
        }
    }
}
