//! Finds sibling modules that import each other in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::modules::Modules;
use super::names::modules_used;

/// For each module, the siblings that it uses, each with one place where it does.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// Describes circles until every module that is in one has been named.
pub(super) fn find(modules: &Modules) -> Vec<String> {
    let graph = sibling_graph(modules);
    let mut named = BTreeSet::new();
    let mut descriptions = Vec::new();
    for start in graph.keys() {
        if named.contains(start.as_str()) {
            continue;
        }
        let Some(circle) = shortest_circle(&graph, start) else {
            continue;
        };
        let mut description = circle.join(" -> ");
        for &[from, to] in circle.array_windows() {
            description += &format!("\n  {from} -> {to}: {}", graph[from][to]);
        }
        descriptions.push(description);
        named.extend(circle);
    }
    descriptions
}

fn sibling_graph(modules: &Modules) -> Graph {
    let mut graph = Graph::new();
    for (user, module) in modules {
        for path in &module.mentions {
            for used in modules_used(modules, user, path) {
                // The siblings are where the two paths part. A module and its ancestor never part.
                let Some(depth) = user.iter().zip(&used).position(|(a, b)| a != b) else {
                    continue;
                };
                graph
                    .entry(user[..=depth].join("::"))
                    .or_default()
                    .entry(used[..=depth].join("::"))
                    .or_insert_with(|| format!("{} uses {}", module.file, path.join("::")));
            }
        }
    }
    graph
}

/// The shortest way from `start` back to it, with `start` at both ends.
fn shortest_circle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        let Some(used) = graph.get(*route.last()?) else {
            continue;
        };
        for next in used.keys() {
            let mut longer = route.clone();
            longer.push(next);
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::modules;
    use super::*;

    fn circles(files: &[(&str, &str)]) -> anyhow::Result<Vec<String>> {
        let files: BTreeMap<_, _> = files.iter().copied().collect();
        let modules = modules::read(&|file| files.get(file).map(|text| text.to_string()))?;
        Ok(find(&modules))
    }

    /// The circles of a crate in which `a` uses `b`, and `b` has this source.
    fn circles_with(b: &str) -> anyhow::Result<Vec<String>> {
        let lib = "mod a; mod b; pub use a::{A, Inner as Renamed, Generated}; pub use a::more::*; \
                   pub use std::fmt::Debug; pub struct Root;";
        let a = "use crate::b::B; pub struct A; mod inner; pub use inner::Inner; pub mod more { pub fn f() {} }";
        circles(&[
            ("lib.rs", lib),
            ("a/mod.rs", a),
            ("a/inner.rs", "pub struct Inner;"),
            ("b.rs", b),
        ])
    }

    #[test]
    fn each_kind_of_edge_closes_a_circle() -> anyhow::Result<()> {
        for b in [
            "use crate::a::A;",
            "use super::a::{self};",
            "use crate::a::*;",
            "use crate::{Root, A};",
            "use crate::Renamed as Other;",
            "use crate::Generated;",
            "use crate::f;",
            "use super::*; fn g(_: A) {}",
            "use crate as top; fn g(_: top::A) {}",
            "fn g() { use crate::A; }",
            "fn g() { crate::A::new(); }",
            "fn g() -> Vec<super::A> {}",
            "fn g() { println!(\"{}\", [crate::f()]); }",
            "fn g() { m!(field: crate::A); }",
            "macro_rules! m { () => { use $crate::{Root, A}; } }",
            "struct B { #[serde(default = \"crate::f\")] x: u8 }",
            "mod deep { use super::super::A; }",
            "#[cfg(not(test))] use crate::A;",
        ] {
            let found = circles_with(b)?;
            assert_eq!(found.len(), 1, "{b}");
            assert!(found[0].starts_with("a -> b -> a\n"), "{b}: {found:?}");
        }
        Ok(())
    }

    #[test]
    fn tests_text_and_the_parents_own_items_are_no_edge() -> anyhow::Result<()> {
        for b in [
            "use crate::{Debug, Root};",
            "use super::*; fn g(a: Root) { drop(a) }",
            "use other::a::A;",
            "/// [`crate::A`]\nfn g() { println!(\"crate::A\"); }",
            "#[cfg(test)] use crate::A;",
            "#[cfg(test)] mod tests;",
            "#[test] fn g() { crate::f() }",
            "impl B { #[cfg(test)] fn g(_: crate::A) {} }",
        ] {
            assert_eq!(circles_with(b)?, [""; 0], "{b}");
        }
        Ok(())
    }

    #[test]
    fn a_circle_inside_a_folder_names_a_file_for_each_edge() -> anyhow::Result<()> {
        let found = circles(&[
            ("lib.rs", "mod f; pub use f::X;"),
            (
                "f/mod.rs",
                "mod x; mod y; mod z; pub use x::X; use y::Y; struct Own;",
            ),
            ("f/x.rs", "use super::{Own, Y}; pub struct X;"),
            ("f/y.rs", "pub struct Y(super::z::Z);"),
            ("f/z.rs", "pub struct Z(crate::X);"),
        ])?;
        let expected = "f::x -> f::y -> f::z -> f::x\n  \
                        f::x -> f::y: f/x.rs uses super::Y\n  \
                        f::y -> f::z: f/y.rs uses super::z::Z\n  \
                        f::z -> f::x: f/z.rs uses crate::X";
        assert_eq!(found, [expected]);
        Ok(())
    }

    #[test]
    fn a_module_that_cannot_be_read_is_an_error() {
        assert!(circles(&[("lib.rs", "mod gone;")]).is_err());
        assert!(circles(&[("lib.rs", "mod a;"), ("a.rs", "fn (")]).is_err());
    }
}
