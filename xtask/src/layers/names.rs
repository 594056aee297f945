//! Follows a path, through any re-exports, to the module that defines what it names.

use super::modules::{Modules, Path, joined};

/// What a path names. One name can be both a module and a function.
enum Target {
    Module(Path),
    ItemIn(Path),
}

/// The modules that `from` depends on by writing `path`: those on the way, and the one at its end.
pub(super) fn modules_used(modules: &Modules, from: &Path, path: &[String]) -> Vec<Path> {
    let mut resolver = Resolver {
        modules,
        in_progress: Vec::new(),
    };
    let mut used = Vec::new();
    for length in 1..=path.len() {
        for target in resolver.resolve(from, &path[..length]) {
            match target {
                // A lone name is a variable, even if a module has the same name.
                Target::Module(_) if path.len() == 1 => {}
                Target::Module(module) | Target::ItemIn(module) => used.push(module),
            }
        }
    }
    used
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The names that are being looked up, since imports can lead back to themselves.
    in_progress: Vec<Path>,
}

impl Resolver<'_> {
    /// What `path` names when it is written in `from`. Another crate's path gives nothing.
    fn resolve(&mut self, from: &Path, path: &[String]) -> Vec<Target> {
        let Some((name, prefix)) = path.split_last() else {
            return Vec::new();
        };
        if prefix.is_empty() {
            return self.look_up(from, name);
        }
        let mut found = Vec::new();
        for outer in self.resolve(from, prefix) {
            let Target::Module(module) = outer else {
                // A variant or a method belongs with its type.
                found.push(outer);
                continue;
            };
            let inner = self.look_up(&module, name);
            if inner.is_empty() {
                // A macro made it there, or it is re-exported from another crate.
                found.push(Target::ItemIn(module));
            }
            found.extend(inner);
        }
        found
    }

    fn look_up(&mut self, module: &Path, name: &str) -> Vec<Target> {
        match name {
            "crate" => return vec![Target::Module(Path::new())],
            "self" => return vec![Target::Module(module.clone())],
            "super" => {
                let mut parent = module.clone();
                parent.pop();
                return vec![Target::Module(parent)];
            }
            _ => {}
        }
        let full_name = joined(module, name);
        let mut found = Vec::new();
        if self.modules.contains_key(&full_name) {
            found.push(Target::Module(full_name.clone()));
        }
        if self.modules[module].defined.contains(name) {
            found.push(Target::ItemIn(module.clone()));
        }
        if self.in_progress.contains(&full_name) {
            return found;
        }
        self.in_progress.push(full_name);
        for (known_as, path) in &self.modules[module].imports {
            if known_as == name {
                found.extend(self.resolve(module, path));
            }
        }
        if found.is_empty() {
            found = self.look_up_in_globs(module, name);
        }
        self.in_progress.pop();
        found
    }

    fn look_up_in_globs(&mut self, module: &Path, name: &str) -> Vec<Target> {
        let mut found = Vec::new();
        for glob in &self.modules[module].globs {
            // A glob cannot supply the name that its own path starts with.
            if glob.first().is_some_and(|first| first == name) {
                continue;
            }
            for target in self.resolve(module, glob) {
                if let Target::Module(source) = target {
                    found.extend(self.look_up(&source, name));
                }
            }
        }
        found
    }
}
