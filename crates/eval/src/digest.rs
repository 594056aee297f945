//! Stable hashes, for keys, file names and fingerprints.

use uuid::Uuid;

/// A hash that is the same on every machine and in every release.
pub fn digest(text: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes())
}
