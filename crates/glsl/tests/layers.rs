//! Keeps the crate in the shape that the map in `lib.rs` describes.

use std::fs;
use std::path::Path;

/// The modules of the crate. Each may use only those before it.
#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "syntax", "options", "preprocess", "parse", "module",
    "value", "context", "qualifier", "constant", "types", "scope", "interface", "emit",
    "linkage", "builtin", "expression", "declare", "statement",
    "stage", "finish", "plain", "link", "program",
];

/// The one file that may use a later module, and that module.
const RECURSION: (&str, &str) = ("expression/recursion.rs", "declare");

const MOST_FIELDS: usize = 12;
const MOST_LINES: usize = 900;

struct File {
    /// Its path below `src`.
    path: String,
    text: String,
}

impl File {
    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    fn code(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| !line.trim_start().starts_with("//"))
    }
}

/// Every source file but `lib.rs`.
fn files() -> Vec<File> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.ends_with("lib.rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.push(File { path: name, text: fs::read_to_string(&path).unwrap() });
        }
    }
    assert!(files.len() > LAYERS.len());
    files
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    parts.filter(|word| !word.is_empty())
}

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|&layer| layer == module)
}

#[test]
fn no_module_uses_a_later_one() {
    for file in files() {
        let own = layer_of(file.module()).unwrap_or_else(|| panic!("{} has no layer", file.path));
        let code = file.code().collect::<String>();
        let is_top_level = !file.path.contains('/') || file.path.ends_with("/mod.rs");
        let root = if is_top_level { "super::" } else { "super::super::" };
        // A test module at the end of a file may name that file as `super`.
        let code = code.split("#[cfg(test)]").next().unwrap();
        assert!(!code.contains(root), "{} must start its paths with `crate`", file.path);
        for path in code.split("crate::").skip(1) {
            let heads = match path.strip_prefix('{') {
                Some(list) => list.split(';').next().unwrap().split(',').collect(),
                None => vec![path],
            };
            for used in heads.into_iter().filter_map(|head| words(head).next()) {
                let is_allowed = layer_of(used) <= Some(own) || (&*file.path, used) == RECURSION;
                assert!(is_allowed, "{} uses the later module `{used}`", file.path);
            }
        }
    }
}

/// Otherwise a later module could be called through a method, without being named.
#[test]
fn methods_are_in_the_module_of_their_type() {
    let files = files();
    for file in &files {
        for line in file.code().filter(|line| line.starts_with("impl") && !line.contains(" for ")) {
            let name = words(line)
                .find(|word| word.len() > 1 && word.starts_with(char::is_uppercase))
                .unwrap();
            let declares = |other: &File| {
                let words: Vec<_> = other.code().flat_map(words).collect();
                words.windows(2).any(|pair| matches!(pair[0], "struct" | "enum") && pair[1] == name)
            };
            let is_own =
                files.iter().any(|other| other.module() == file.module() && declares(other));
            assert!(is_own, "{} adds methods to `{name}`", file.path);
        }
    }
}

#[test]
fn types_and_files_stay_small() {
    for file in files() {
        assert!(file.text.lines().count() <= MOST_LINES, "{} is too long", file.path);
        // rustfmt puts each field of a struct on a line of its own.
        let mut lines = file.code();
        while let Some(start) = lines.find(|line| line.contains("struct ") && line.ends_with('{')) {
            let body = lines.by_ref().take_while(|line| line.trim() != "}");
            let fields = body.filter(|line| line.contains(": ")).count();
            assert!(fields <= MOST_FIELDS, "{}: `{start}` has {fields} fields", file.path);
        }
    }
}
