//! The architecture's two rules.

use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Some(path.with_extension("rs")).into_iter().filter(|file| file.exists()).collect(),
    }
}

#[test]
fn a_module_imports_only_from_those_above_it_and_the_pure_ones_reach_nothing_outside() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules: Vec<_> = lib.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let pure = &lib[..lib.find("// One outside system").unwrap()];
    assert!(modules.len() > 20);
    for (index, module) in modules.iter().enumerate() {
        for file in sources(&root.join(module)) {
            let text = std::fs::read_to_string(&file).unwrap();
            let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
                Some(list) => list.split(';').next().unwrap().split(',').collect(),
                None => vec![rest],
            });
            for used in paths.map(|path| {
                path.trim().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
            }) {
                assert!(!modules[index + 1..].contains(&used), "{} uses {used}, which is below it", file.display());
            }
            for outside in
                ["tokio", "std::fs", "std::net", "::now("].iter().filter(|_| pure.contains(&format!("mod {module};")))
            {
                assert!(!text.contains(outside), "{} is pure, and uses {outside}", file.display());
            }
        }
    }
}
