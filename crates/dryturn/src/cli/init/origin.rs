//! Where this dryturn came from, so that a new project can depend on the same one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, PartialEq)]
pub(super) enum Origin {
    Registry,
    Git { url: Url, commit: String },
    Path(PathBuf),
}

/// What `cargo install` writes beside its `bin` folder.
#[derive(Deserialize)]
struct Installed {
    /// Each key is `NAME VERSION (SOURCE)`.
    installs: BTreeMap<String, IgnoredAny>,
}

impl Origin {
    pub(super) fn of_this_program() -> Self {
        if let Some(git) = installed_from_git() {
            return git;
        }
        let source = Path::new(env!("CARGO_MANIFEST_DIR"));
        // `cargo package` adds this file, so only a registry's copy has it.
        let is_packaged = source.join("Cargo.toml.orig").exists();
        if source.join("Cargo.toml").exists() && !is_packaged {
            Self::Path(source.to_owned())
        } else {
            Self::Registry
        }
    }

    /// The origin in a key of [`Installed::installs`], if that is dryturn from git.
    fn of_install(key: &str) -> Option<Self> {
        let source = key.strip_prefix(&format!("dryturn {VERSION} (git+"))?;
        let mut url = Url::parse(source.strip_suffix(')')?).ok()?;
        let commit = url.fragment()?.to_owned();
        url.set_fragment(None);
        url.set_query(None);
        // The project will be committed, and over HTTP either part may be a token.
        if url.scheme().starts_with("http") {
            url.set_password(None).ok()?;
            url.set_username("").ok()?;
        }
        Some(Self::Git { url, commit })
    }

    /// The keys of a dependency on it in `Cargo.toml`.
    pub(super) fn dependency(&self) -> String {
        // A string of JSON is one of TOML too.
        match self {
            Self::Registry => format!("version = {}", json!(VERSION)),
            Self::Git { url, commit } => {
                format!("git = {}, rev = {}", json!(url.as_str()), json!(commit))
            }
            Self::Path(path) => format!("path = {}", json!(path.to_string_lossy())),
        }
    }

    /// What a CI job gives `cargo install`. A job cannot reach a path on this machine.
    pub(super) fn for_cargo_install(&self) -> String {
        match self {
            Self::Git { url, commit } => format!("--git {url} --rev {commit} dryturn"),
            Self::Registry | Self::Path(_) => format!("dryturn@{VERSION}"),
        }
    }

    /// What a CI job gives `pip install`.
    pub(super) fn for_pip_install(&self) -> String {
        match self {
            Self::Git { url, commit } => format!("git+{url}@{commit}"),
            Self::Registry | Self::Path(_) => format!("dryturn=={VERSION}"),
        }
    }
}

fn installed_from_git() -> Option<Origin> {
    let program = std::env::current_exe().ok()?;
    let root = program.parent()?.parent()?;
    let record = std::fs::read(root.join(".crates2.json")).ok()?;
    let Installed { installs } = serde_json::from_slice(&record).ok()?;
    installs.keys().find_map(|key| Origin::of_install(key))
}

#[cfg(test)]
mod tests {
    use super::{Origin, VERSION};

    fn dependency(name: &str, source: &str) -> Option<String> {
        let origin = Origin::of_install(&format!("{name} {VERSION} ({source})"))?;
        Some(origin.dependency())
    }

    #[test]
    fn a_git_install_gives_its_commit_and_no_credential() {
        assert_eq!(
            dependency("dryturn", "git+https://me:token@example.com/d?branch=b#0a1").as_deref(),
            Some(r#"git = "https://example.com/d", rev = "0a1""#)
        );
        assert_eq!(
            dependency("dryturn", "git+ssh://git@example.com/d#0a1").as_deref(),
            Some(r#"git = "ssh://git@example.com/d", rev = "0a1""#)
        );
    }

    #[test]
    fn other_installs_are_not_taken_for_it() {
        assert_eq!(dependency("ripgrep", "git+https://example.com/r#0a1"), None);
        assert_eq!(dependency("dryturn", "path+file:///src/dryturn"), None);
    }
}
