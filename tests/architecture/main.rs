//! The rules of the source's layout, checked on its syntax. Comments and strings play no part.

mod source;

use std::collections::{BTreeMap, BTreeSet};

use source::Source;

/// The top-level modules, lowest first. Each may use itself and those before it.
const LAYERS: [&str; 9] = [
    "domain", "sys", "browser", "store", "model", "engine", "agent", "app", "frontend",
];

/// What the pure layer must not name: a runtime, files, the network, processes and the clock.
const IMPURE: [&str; 10] = [
    "tokio",
    "reqwest",
    "sled",
    "fs",
    "net",
    "process",
    "env",
    "thread",
    "Instant",
    "SystemTime",
];

type Graph = BTreeMap<String, BTreeSet<String>>;

fn layer_of(module: &str) -> Option<usize> {
    let top = module.split("::").next()?;
    LAYERS.iter().position(|layer| *layer == top)
}

fn upward_imports(graph: &Graph) -> Vec<String> {
    let mut found = Vec::new();
    for (module, imports) in graph.iter().filter(|(module, _)| !module.is_empty()) {
        // The crate's root re-exports the top layers, so it is above them all.
        let is_above =
            |other: &&String| layer_of(other).is_none() || layer_of(other) > layer_of(module);
        found.extend(
            imports
                .iter()
                .filter(is_above)
                .map(|other| format!("{module} uses {other}")),
        );
    }
    found
}

/// The shortest way from a module back to itself, if there is one.
fn circle_from<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let mut visited = BTreeSet::new();
    let mut ways = std::collections::VecDeque::from([vec![start]]);

    while let Some(way) = ways.pop_front() {
        for next in graph.get(*way.last()?).into_iter().flatten() {
            let longer = [way.as_slice(), &[next.as_str()]].concat();
            if next == start {
                return Some(longer);
            }
            if visited.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

fn circles(graph: &Graph) -> Vec<String> {
    let found = graph.keys().filter_map(|module| circle_from(graph, module));
    found.map(|way| way.join(" -> ")).collect()
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn the_top_level_modules_are_the_layers() {
    let source = Source::of_this_crate();
    let tops: BTreeSet<_> = source
        .modules()
        .filter(|name| !name.is_empty() && !name.contains("::"))
        .collect();

    assert_eq!(tops, BTreeSet::from(LAYERS));
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    assert_none(&upward_imports(&Source::of_this_crate().imports()));
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    assert_none(&circles(&Source::of_this_crate().imports()));
}

/// A method is called without an import, so methods in another file would hide a circle.
#[test]
fn a_type_has_its_methods_in_its_own_file() {
    assert_none(&Source::of_this_crate().stray_impls());
}

#[test]
fn the_domain_layer_is_pure() {
    let source = Source::of_this_crate();
    let mut faults = Vec::new();
    for module in source
        .modules()
        .filter(|module| layer_of(module) == Some(0))
    {
        for path in source.paths_in(module).iter().filter(|path| path.len() > 1) {
            let reads_clock = path.last().is_some_and(|last| last == "now");
            if reads_clock || path.iter().any(|part| IMPURE.contains(&part.as_str())) {
                faults.push(format!("{module} uses {}", path.join("::")));
            }
        }
    }

    assert_none(&faults);
}

#[test]
fn an_upward_import_is_seen_inside_a_macro_and_not_in_a_comment() {
    let source = Source::from([
        (
            "domain",
            "// crate::engine::run\nfn f() { vec![crate::app::start()]; }",
        ),
        ("engine", "pub fn run() {}"),
        ("app", "pub fn start() {}"),
    ]);

    assert_eq!(upward_imports(&source.imports()), ["domain uses app"]);
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let source = Source::from([
        ("sys", "mod a; mod b; pub use a::A; pub use b::B;"),
        ("sys::a", "use super::B; pub struct A(B);"),
        ("sys::b", "pub struct B(Box<super::A>);"),
    ]);

    assert_eq!(circles(&source.imports())[0], "sys::a -> sys::b -> sys::a");
}
