//! Times 256 variants of one material: Raddle specializes a module, and glslang takes macros.
//!
//!     cargo run --release --no-default-features --bin variants
//!
//! Both make a vertex and a fragment stage for each variant, in this process and on one thread.
//! Raddle starts afresh in each round, and its time includes reading and checking the module. It
//! makes equal stages only once, so a second line credits glslang with a caller who does the same.
//! glslang is warm and gets its text ready-made, with
//! all that a variant does not need behind an `#if`. Each step counts with its best of several rounds,
//! so a busy machine slows both alike.

#[macro_use]
mod interface;
mod glslang;

use std::collections::HashSet;
use std::error::Error;
use std::ffi::CString;
use std::path::Path;
use std::time::Instant;

use glslang::Glslang;
use raddle::glsl::Compiler;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 9;
const FEATURES: [&str; 8] = [
    "SKINNED",
    "VERTEX_COLORS",
    "NORMAL_MAP",
    "PARALLAX",
    "ALPHA_TEST",
    "SHADOWS",
    "ENVIRONMENT",
    "FOG",
];

/// Each choice of features.
fn variants() -> impl Iterator<Item = [(&'static str, bool); 8]> {
    (0..=u8::MAX).map(|bits| std::array::from_fn(|index| (FEATURES[index], bits >> index & 1 != 0)))
}

/// The text of a file, with that of each include in its place.
fn pasted(path: &Path) -> Result<String> {
    let line = |line: &str| match line.strip_prefix("#include ") {
        Some(name) => pasted(&path.with_file_name(name.trim_matches('"'))),
        None => Ok(format!("{line}\n")),
    };
    std::fs::read_to_string(path)?.lines().map(line).collect()
}

/// The seconds and the words of each step, in its best round.
struct Times(Vec<(f64, usize)>);

impl Times {
    fn step(&mut self, index: usize, work: impl FnOnce() -> Result<usize>) -> Result<()> {
        let (start, words) = (Instant::now(), work()?);
        self.0[index] = (self.0[index].0.min(start.elapsed().as_secs_f64()), words);
        Ok(())
    }

    fn specialize(&mut self, compiler: &Compiler, path: &Path) -> Result<()> {
        self.step(0, || Ok(compiler.module_file(path).map(|_| 0)?))?;
        let module = compiler.module_file(path)?;
        (1..).zip(variants()).try_for_each(|(index, variant)| {
            self.step(index, || {
                let stages = module.specialize_all(variant).compile()?.output;
                Ok(stages.iter().map(|(_, words)| words.len()).sum())
            })
        })
    }

    fn total(&self) -> (f64, usize) {
        self.0.iter().fold((0.0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1))
    }
}

fn main() -> Result<()> {
    let (directory, glslang) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("material"), Glslang::load()?);
    let mut shaders = Vec::new();
    for stage in ["vert", "frag"] {
        let text = pasted(&directory.join("material").with_extension(stage))?;
        for variant in variants() {
            let macros = variant
                .map(|(name, is_on)| format!("#define {name} {}\n", u8::from(is_on)))
                .concat();
            shaders.push((stage, CString::new(format!("#version 460\n{macros}{text}"))?));
        }
    }
    let (compiler, path) = (Compiler::new().vulkan(3), directory.join("material.glsl"));
    let [mut theirs, mut ours, mut optimized] =
        [shaders.len(), 257, 257].map(|steps| Times(vec![(f64::MAX, 0); steps]));
    for _ in 0..ROUNDS {
        for (index, (stage, code)) in shaders.iter().enumerate() {
            theirs.step(index, || {
                Ok(glslang.compile(stage, code, [false; 2]).ok_or("glslang refuses a variant")?)
            })?;
        }
        ours.specialize(&compiler, &path)?;
        optimized.specialize(&compiler.clone().optimize(true), &path)?;
    }
    println!("{:<16} {:>8} {:>8} {:>8}", "256 variants", "ms", "speed", "words");
    let mut seen = HashSet::new();
    let mut is_new = |(stage, code): &(&str, CString)| -> Result<bool> {
        Ok(seen.insert(
            compiler
                .preprocess(stage, code.to_str()?)?
                .output
                .split_whitespace()
                .collect::<String>(),
        ))
    };
    let mut distinct = Times(Vec::new());
    for (shader, &time) in shaders.iter().zip(&theirs.0) {
        distinct.0.extend(is_new(shader)?.then_some(time));
    }
    let title = format!("  {} distinct", distinct.0.len());
    for (name, times) in [
        ("glslang", &theirs),
        (&title, &distinct),
        ("Raddle", &ours),
        ("Raddle with -O", &optimized),
    ] {
        let (seconds, words) = times.total();
        println!(
            "{name:<16} {:>8.1} {:>7.1}x {words:>8}",
            seconds * 1e3,
            theirs.total().0 / seconds
        );
    }
    Ok(())
}
