//! The crate's files as syntax, and which file each path in them leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, Type, UseTree, Visibility};

type Segments = Vec<String>;

/// One file, without its tests.
#[derive(Default)]
struct Module {
    /// What each imported or re-exported name stands for.
    aliases: BTreeMap<String, Segments>,
    /// The paths that its code names, and those that it imports for its own use.
    paths: Vec<Segments>,
    /// The types that it has an inherent `impl` for.
    impls: Vec<String>,
}

/// Each file by its module's path, such as `engine::plan`. The crate's root is the empty path.
pub struct Source(BTreeMap<String, Module>);

fn joined(parent: &str, child: &str) -> String {
    if parent.is_empty() {
        child.to_owned()
    } else {
        format!("{parent}::{child}")
    }
}

fn flatten(tree: &UseTree, prefix: &[String], out: &mut Vec<(String, Segments)>) {
    let extended = |name: &syn::Ident| {
        if name == "self" {
            prefix.to_vec()
        } else {
            [prefix, &[name.to_string()]].concat()
        }
    };
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &extended(&path.ident), out),
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|item| flatten(item, prefix, out)),
        UseTree::Rename(rename) => out.push((rename.rename.to_string(), extended(&rename.ident))),
        UseTree::Name(name) => {
            let path = extended(&name.ident);
            out.push((path.last().unwrap().clone(), path));
        }
        UseTree::Glob(_) => out.push(("*".to_owned(), prefix.to_vec())),
    }
}

/// Collects every `a::b::c` from tokens, so that those inside macros count too.
fn collect_paths(tokens: TokenStream, out: &mut Vec<Segments>) {
    let mut punctuation = String::new();
    let mut in_path = false;

    for token in tokens {
        match token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Ident(name) if in_path && punctuation == "::" => {
                out.last_mut().unwrap().push(name.to_string());
            }
            // A field, a method, or an item of a type such as `<T>::new`.
            TokenTree::Ident(_) if punctuation == "." || punctuation.ends_with("::") => {
                in_path = false
            }
            TokenTree::Ident(name) => {
                out.push(vec![name.to_string()]);
                in_path = true;
            }
            TokenTree::Group(group) => {
                collect_paths(group.stream(), out);
                in_path = false;
            }
            TokenTree::Literal(_) => in_path = false,
        }
        punctuation.clear();
    }
}

impl Module {
    fn parse(text: &str) -> Self {
        let mut module = Self::default();
        for item in syn::parse_file(text).unwrap().items {
            match &item {
                Item::Use(import) => module.add_import(import),
                Item::Mod(inner) if inner.content.is_none() || inner.ident == "tests" => {}
                _ => collect_paths(item.to_token_stream(), &mut module.paths),
            }
            if let Item::Impl(block) = &item
                && block.trait_.is_none()
                && let Type::Path(owner) = &*block.self_ty
            {
                module.impls.push(owner.path.segments[0].ident.to_string());
            }
        }
        module
    }

    fn add_import(&mut self, import: &syn::ItemUse) {
        let mut names = Vec::new();
        flatten(&import.tree, &[], &mut names);
        for (name, path) in names {
            // A re-export is no dependency until the file's own code names it.
            if matches!(import.vis, Visibility::Inherited) {
                self.paths.push(path.clone());
            }
            // `pub(crate) use name;` only exports a macro of this file.
            if path.len() > 1 {
                self.aliases.insert(name, path);
            }
        }
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Source {
    fn from(files: [(&str, &str); N]) -> Self {
        let files = files.into_iter().chain([("", "")]);
        Self(
            files
                .map(|(name, text)| (name.to_owned(), Module::parse(text)))
                .collect(),
        )
    }
}

impl Source {
    pub fn of_this_crate() -> Self {
        let mut source = Self(BTreeMap::new());
        source.read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "");
        source
    }

    fn read_folder(&mut self, folder: &Path, module: &str) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let stem = path.file_stem().unwrap().to_str().unwrap();
            if stem == "tests" || stem == "main" {
                continue;
            }

            if path.is_dir() {
                self.read_folder(&path, &joined(module, stem));
            } else if path.extension().is_some_and(|ending| ending == "rs") {
                let is_folders_own = stem == "mod" || stem == "lib";
                let name = if is_folders_own {
                    module.to_owned()
                } else {
                    joined(module, stem)
                };
                self.0.insert(
                    name,
                    Module::parse(&std::fs::read_to_string(&path).unwrap()),
                );
            }
        }
    }

    pub fn modules(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn paths_in(&self, module: &str) -> &[Segments] {
        &self.0[module].paths
    }

    /// The module that defines what a path names, following imports and re-exports. There is none
    /// for a path that names a module itself.
    fn definer(&self, module: &str, path: &[String]) -> Option<String> {
        let (first, rest) = path.split_first()?;
        let child = joined(module, first);

        match first.as_str() {
            "crate" => self.definer("", rest),
            "self" => self.definer(module, rest),
            "super" => self.definer(
                module.rsplit_once("::").map_or("", |(parent, _)| parent),
                rest,
            ),
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.definer(&child, rest),
            _ => match self.0[module].aliases.get(first) {
                Some(alias) if alias[0] != *first || self.0.contains_key(&child) => {
                    self.definer(module, &[alias, rest].concat())
                }
                _ if self.0.contains_key(&child) => None,
                _ => Some(module.to_owned()),
            },
        }
    }

    /// For each module, the others whose items it uses.
    pub fn imports(&self) -> BTreeMap<String, BTreeSet<String>> {
        let imports_of = |name: &String| {
            let used = self.0[name]
                .paths
                .iter()
                .filter_map(|path| self.definer(name, path));
            (name.clone(), used.filter(|other| other != name).collect())
        };
        self.0.keys().map(imports_of).collect()
    }

    /// The inherent `impl` blocks that stand outside their type's file.
    pub fn stray_impls(&self) -> Vec<String> {
        let mut stray = Vec::new();
        for (name, module) in &self.0 {
            for owner in &module.impls {
                if self.definer(name, std::slice::from_ref(owner)).as_ref() != Some(name) {
                    stray.push(format!("{name} has methods of {owner}"));
                }
            }
        }
        stray
    }
}
