//! The inputs that fuzzing starts from, all made from the project's own files.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use raddle::glsl::Compiler;
use raddle::translate::Shader;
use raddle_testkit::{flow, to_bytes};

const SHADERS: &str = "crates/raddle/tests/raddle/glsl/shaders";
const MODULES: &str = "crates/raddle/tests/raddle/glsl/pipelines/files";
const PASSES: [&str; 2] =
    ["crates/filetests/files/passes/kernel", "crates/filetests/files/passes/shader"];

/// The seeds of the target with this name, in the checkout at `root`.
pub(crate) fn of(target: &str, root: &Path) -> Vec<Vec<u8>> {
    let texts = |folder: &str, ending: &'static str| {
        files(&root.join(folder))
            .into_iter()
            .filter(move |it| it.0.ends_with(ending))
            .map(|it| it.1)
    };
    let texts: Vec<String> = match target {
        "postfix" => texts("examples", ".expr").chain(cases(root, target, "expr")).collect(),
        "infix" => texts("examples", ".infix").chain(cases(root, target, "source")).collect(),
        "glsl" => (files(&root.join(SHADERS)).into_iter())
            .map(|(name, text)| {
                let stage = name.rsplit('.').next().unwrap();
                text.replacen('\n', &format!("\n#pragma shader_stage({stage})\n"), 1)
            })
            .collect(),
        "hooks" => [
            ("examples", ".glsl"),
            ("examples", ".frag"),
            ("crates/raddle/tests/raddle/fuzz", ".hook"),
        ]
        .into_iter()
        .flat_map(|(folder, ending)| texts(folder, ending))
        .collect(),
        "module" => modules(&files(&root.join(MODULES))),
        "ir" => (shaders(root).map(|it| it.module().to_string()))
            .chain(texts("crates/ir/tests/ir", ".ir"))
            .chain(
                PASSES.into_iter().flat_map(|folder| texts(folder, ".ir")).map(without_snapshots),
            )
            .collect(),
        "spirv" => return shaders(root).map(|mut it| to_bytes(&it.spirv().unwrap())).collect(),
        "y4m" => ["420jpeg", "444", "mono16"]
            .map(|it| format!("YUV4MPEG2 W4 H2 F25:1 Ip A1:1 C{it}\nFRAME\n{:24}", ""))
            .into(),
        _ => panic!("there is no target {target}"),
    };
    texts.into_iter().map(String::into_bytes).collect()
}

/// The input of a file test in IR, whose header is a comment.
fn without_snapshots(text: String) -> String {
    text.split("; ====").next().unwrap().into()
}

/// The names and texts of the files in a folder, in order.
fn files(folder: &Path) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = paths
        .filter_map(|it| Some((it.file_name()?.to_str()?.into(), fs::read_to_string(it).ok()?)));
    let mut files: Vec<_> = read.collect();
    files.sort();
    files
}

/// The programs of a language's conformance cases.
fn cases(root: &Path, language: &str, key: &str) -> Vec<String> {
    let json = fs::read(root.join(format!("python/tests/cases/{language}.json"))).unwrap();
    let cases: Vec<serde_json::Value> = serde_json::from_slice(&json).unwrap();
    let programs = cases.iter().filter_map(|case| case[key].as_str().or(case[key][0].as_str()));
    programs.map(Into::into).collect()
}

/// Each file, followed by those that it mentions, directly or not.
fn modules(files: &[(String, String)]) -> Vec<String> {
    let with_imports = |(_, text): &(String, String)| {
        let mut all = text.clone();
        for (name, text) in files.iter().chain(files) {
            let is_named = all.contains(&format!("import {}", name.trim_end_matches(".glsl")))
                || all.contains(&format!("\"{name}"));
            if is_named && !all.contains(&format!("\x0c{name}")) {
                all += &format!("\x0c{name}\n{text}");
            }
        }
        all
    };
    files.iter().map(with_imports).collect()
}

/// The test shaders, and a small graph of each family.
fn shaders(root: &Path) -> impl Iterator<Item = Shader> {
    let compiled = files(&root.join(SHADERS)).into_iter().map(|(name, text)| {
        Shader::from_words(&Compiler::new().vulkan(3).compile(&name, &text).unwrap().output)
    });
    let graphs = flow::FAMILIES.into_iter().map(|(_, family)| {
        let rng = &mut Rng::with_seed(1);
        let graph = family(rng, 8);
        Shader::new(flow::shader([flow::walker(rng, &graph)]))
    });
    compiled.chain(graphs).map(Result::unwrap)
}
