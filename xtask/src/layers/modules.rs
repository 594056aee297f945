//! Reads from a crate's source what each module defines, imports and mentions. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ImplItem, Item, ItemMod, Meta, UseTree};

/// The segments of a path. A module's own path starts below the crate's root, so the root's is empty.
pub(super) type Path = Vec<String>;
pub(super) type Modules = BTreeMap<Path, Module>;
/// Gives the text of a file under `src`, if there is such a file.
type Source<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub(super) struct Module {
    pub(super) file: String,
    /// The names of its own items.
    pub(super) defined: BTreeSet<String>,
    /// Each name that a `use` brings in, with the path that it stands for.
    pub(super) imports: Vec<(String, Path)>,
    /// The paths that it imports with `::*`.
    pub(super) globs: Vec<Path>,
    /// Every path that is written in it.
    pub(super) mentions: BTreeSet<Path>,
}

/// Reads `lib.rs` and every module below it.
pub(super) fn read(source: Source<'_>) -> anyhow::Result<Modules> {
    let mut modules = Modules::new();
    let root = source("lib.rs").context("there is no lib.rs")?;
    add(
        &mut modules,
        &[],
        "lib.rs",
        &parse("lib.rs", &root)?,
        source,
    )?;
    Ok(modules)
}

fn parse(file: &str, text: &str) -> anyhow::Result<Vec<Item>> {
    let parsed = syn::parse_file(text).with_context(|| format!("{file} is not valid Rust"))?;
    Ok(parsed.items)
}

/// Adds the module that is made of `items`, and its children.
fn add(
    modules: &mut Modules,
    path: &[String],
    file: &str,
    items: &[Item],
    source: Source<'_>,
) -> anyhow::Result<()> {
    let mut reader = Reader::default();
    reader.module.file = file.to_owned();
    for item in items {
        reader.visit_item(item);
    }
    modules.insert(path.to_vec(), reader.module);
    for child in reader.children {
        let path = joined(path, &child.ident);
        if let Some((_, items)) = &child.content {
            add(modules, &path, file, items, source)?;
        } else {
            let (file, text) = file_of(&path, source)?;
            add(modules, &path, &file, &parse(&file, &text)?, source)?;
        }
    }
    Ok(())
}

/// The name and the text of a module's file.
fn file_of(module: &[String], source: Source<'_>) -> anyhow::Result<(String, String)> {
    let stem = module.join("/");
    for file in [format!("{stem}.rs"), format!("{stem}/mod.rs")] {
        if let Some(text) = source(&file) {
            return Ok((file, text));
        }
    }
    bail!("neither {stem}.rs nor {stem}/mod.rs can be read")
}

pub(super) fn joined(path: &[String], name: impl ToString) -> Path {
    let mut longer = path.to_vec();
    longer.push(name.to_string());
    longer
}

#[derive(Default)]
struct Reader<'ast> {
    module: Module,
    children: Vec<&'ast ItemMod>,
}

impl Reader<'_> {
    fn read_use(&mut self, prefix: &[String], tree: &UseTree) {
        match tree {
            UseTree::Path(step) => self.read_use(&joined(prefix, &step.ident), &step.tree),
            UseTree::Name(leaf) => self.import(prefix, &leaf.ident, None),
            UseTree::Rename(leaf) => self.import(prefix, &leaf.ident, Some(&leaf.rename)),
            UseTree::Glob(_) => {
                self.module.globs.push(prefix.to_vec());
                self.module.mentions.insert(prefix.to_vec());
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.read_use(prefix, tree);
                }
            }
        }
    }

    fn import(&mut self, prefix: &[String], name: &Ident, renamed: Option<&Ident>) {
        let path = if name == "self" {
            prefix.to_vec()
        } else {
            joined(prefix, name)
        };
        if let Some(known_as) = renamed.map(Ident::to_string).or(path.last().cloned()) {
            self.module.imports.push((known_as, path.clone()));
        }
        self.module.mentions.insert(path);
    }

    /// Finds the paths among a macro's or an attribute's arguments, which need not be valid Rust.
    fn read_tokens(&mut self, prefix: &[String], tokens: TokenStream) {
        let mut path = prefix.to_vec();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            // Only `::` continues a path.
            if colons != 2 {
                path = prefix.to_vec();
            }
            colons = 0;
            match token {
                TokenTree::Ident(name) => {
                    path.push(name.to_string());
                    self.module.mentions.insert(path.clone());
                }
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.read_tokens(&path, group.stream());
                }
                TokenTree::Group(group) => self.read_tokens(&[], group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
}

impl<'ast> Visit<'ast> for Reader<'ast> {
    fn visit_item(&mut self, item: &'ast Item) {
        let (attributes, name) = attributes_and_name(item);
        if attributes.iter().any(is_test_only) {
            return;
        }
        if let Some(name) = name {
            self.module.defined.insert(name.to_string());
        }
        match item {
            Item::Mod(child) => self.children.push(child),
            Item::Use(import) => self.read_use(&[], &import.tree),
            other => visit::visit_item(self, other),
        }
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if method.attrs.iter().any(is_test_only)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        let segments = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string());
        self.module.mentions.insert(segments.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(&[], call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &'ast syn::MetaList) {
        self.read_tokens(&[], list.tokens.clone());
        // serde takes paths as strings: `#[serde(with = "crate::a")]`.
        if list.path.is_ident("serde") {
            for token in list.tokens.clone() {
                if let Ok(text) = syn::parse2::<syn::LitStr>(token.into())
                    && let Ok(tokens) = text.value().parse()
                {
                    self.read_tokens(&[], tokens);
                }
            }
        }
    }
}

fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Impl(item) => (&item.attrs, None),
        Item::Mod(item) => (&item.attrs, None),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

/// Whether it is `#[test]` or `#[cfg(test)]`.
fn is_test_only(attribute: &Attribute) -> bool {
    match &attribute.meta {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        Meta::NameValue(_) => false,
    }
}
