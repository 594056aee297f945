//! `dryturn.yaml`: a project's folder of scenarios and its defaults.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::with_settings;
use super::source::Source;
use crate::LoadError;
use crate::settings::Settings;

const CONFIG_FILE: &str = "dryturn.yaml";

with_settings! {
    /// A project's `dryturn.yaml`.
    pub(super) struct ConfigSpec {
        /// The folder of scenario files. The default is `evals`.
        eval_dir: Option<PathBuf>,
    }
}

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) eval_dir: Option<PathBuf>,
    pub(crate) settings: Settings,
    root: PathBuf,
}

impl Config {
    pub(crate) fn default_eval_dir(&self) -> PathBuf {
        self.root.join("evals")
    }

    fn load(path: &Path) -> Result<Self, LoadError> {
        let (source, root) = (
            Source::read(path)?,
            path.parent().unwrap_or(path).to_owned(),
        );
        let Some(mut spec) = source.parse::<ConfigSpec>()? else {
            return Ok(Self {
                root,
                ..Self::default()
            });
        };
        Ok(Self {
            settings: Settings {
                source: source.digest(),
                ..spec.take_settings().compile(&source)?
            },
            eval_dir: spec.eval_dir.map(|dir| root.join(dir)),
            root,
        })
    }
}

/// The configs that have been read, each once.
#[derive(Default)]
pub(crate) struct Configs(HashMap<PathBuf, Result<Arc<Config>, LoadError>>);

impl Configs {
    /// The config in or above `dir`, or else the one in or above the current folder.
    pub(crate) fn nearest(&mut self, dir: &Path) -> Result<Arc<Config>, LoadError> {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let starts = [dir.canonicalize().unwrap_or_default(), here.clone()];
        let mut candidates = starts
            .iter()
            .flat_map(|start| start.ancestors())
            .map(|folder| folder.join(CONFIG_FILE));
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Ok(Arc::default());
        };
        let load =
            |path: &PathBuf| Config::load(path.strip_prefix(&here).unwrap_or(path)).map(Arc::new);
        self.0.entry(path).or_insert_with_key(load).clone()
    }
}
