//! The texts that take the place of secrets.

/// What a program gets in place of a credential.
pub const DUMMY_KEY: &str = "dryturn-dummy-key";

/// What stands in place of a secret.
pub const KEY_REMOVED: &str = "[key removed]";
