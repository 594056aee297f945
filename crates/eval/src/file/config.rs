//! `dryturn.yaml`: a project's folder of scenarios and its defaults.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::spec::{self, ConfigSpec, WithSettings};
use super::yaml::Source;
use crate::LoadError;
use crate::scenario::Settings;

const CONFIG_FILE: &str = "dryturn.yaml";

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) eval_dir: Option<PathBuf>,
    pub(crate) settings: Arc<Settings>,
    root: PathBuf,
}

impl Config {
    pub(crate) fn default_eval_dir(&self) -> PathBuf {
        self.root.join("evals")
    }

    fn load(path: &Path) -> Result<Self, LoadError> {
        let source = Source::read(path)?;
        let root = path.parent().unwrap_or(path).to_owned();
        let Some(file) = source.parse::<WithSettings<ConfigSpec>>()? else {
            return Ok(Self {
                root,
                ..Self::default()
            });
        };
        Ok(Self {
            settings: spec::settings_of_file(file.shared, &source)?,
            eval_dir: file.own.eval_dir.map(|dir| root.join(dir)),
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
