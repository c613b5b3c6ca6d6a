//! QUIC, identities and the wire messages.
