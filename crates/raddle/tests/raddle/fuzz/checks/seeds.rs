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
const COMPUTE_SHADERS: [&str; 5] = [
    "bench/compute",
    "crates/filetests/files/dispatch",
    "crates/filetests/files/glsl/run",
    "crates/filetests/files/jit/compute",
    "crates/filetests/files/targets/values",
];
/// The headers of arrays that take 48 bytes.
const ARRAYS: [&str; 5] = [
    "'<f4', 'fortran_order': False, 'shape': (12,)",
    "'>i2', 'fortran_order': True, 'shape': (2, 3, 4)",
    "'>c8', 'fortran_order': False, 'shape': (6, 1)",
    "'>U12', 'fortran_order': False, 'shape': ()",
    "[('a', '>f4', (2,)), ('', '|V2'), ('b', [('c', '<u2')])], 'fortran_order': True, 'shape': (2, 2)",
];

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
        "glsl" => staged(&root.join(SHADERS)).collect(),
        "shaderc" => (staged(&root.join(SHADERS)).enumerate())
            .map(|(number, text)| format!("// A {number}\n// B {number}\n{text}"))
            .chain([
                "#include <a.h>\x0ca.h\n#version 450\n#pragma shader_stage(vert)\nvoid main() {}"
                    .into(),
            ])
            .collect(),
        "writers" => {
            let folders = [SHADERS, "crates/filetests/files/targets"];
            let texts = folders.into_iter().flat_map(|folder| staged(&root.join(folder)));
            let texts = texts.chain(modules(&files(&root.join(MODULES))));
            return texts.map(String::into_bytes).chain(of("spirv", root)).collect();
        }
        "dispatch" => (COMPUTE_SHADERS.into_iter().flat_map(|folder| texts(folder, ".comp")))
            .chain(include_str!("../invocations.glsl").split("\n\n").map(Into::into))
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
        "npy" => return ARRAYS.map(array).into(),
        _ => panic!("there is no target {target}"),
    };
    texts.into_iter().map(String::into_bytes).collect()
}

fn array(header: &str) -> Vec<u8> {
    let header = format!("{{'descr': {header}, }}\n");
    let (length, data) = ((header.len() as u16).to_le_bytes(), Vec::from_iter(0..48));
    [b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), &data].concat()
}

/// The shaders in a folder, each with the stage of its name as a pragma.
fn staged(folder: &Path) -> impl Iterator<Item = String> + use<> {
    files(folder).into_iter().map(|(name, text)| match name.rsplit('.').next().unwrap() {
        "glsl" => text,
        stage => {
            let version = text.find("#version").unwrap_or(0);
            let (start, rest) = text.split_at(version + text[version..].find('\n').unwrap());
            format!("{start}\n#pragma shader_stage({stage}){rest}")
        }
    })
}

/// The input of a file test in IR, whose header is a comment.
fn without_snapshots(text: String) -> String {
    text.split("; ====").next().unwrap().into()
}

/// The names and texts of the files in a folder and below it, in order.
fn files(folder: &Path) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (folders, paths): (Vec<_>, Vec<_>) = paths.partition(|it| it.is_dir());
    let read = (paths.into_iter())
        .filter_map(|it| Some((it.file_name()?.to_str()?.into(), fs::read_to_string(it).ok()?)));
    let mut files: Vec<_> = read.chain(folders.iter().flat_map(|it| files(it))).collect();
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
