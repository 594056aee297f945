//! Stored JSON that says which version of its format it has.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Reads JSON whose `version` is at most `known`. A later one is refused by name, whatever it holds.
pub fn read_versioned<T: DeserializeOwned>(json: &[u8], known: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Stamp {
        version: u32,
    }
    let Stamp { version } = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
    if version > known {
        return Err(format!(
            "it has version {version}, and this release reads up to version {known}; upgrade dryturn to open it"
        ));
    }
    serde_json::from_slice(json).map_err(|cause| cause.to_string())
}
